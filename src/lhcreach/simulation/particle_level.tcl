# Particle level: isolated stable leptons and photons, anti-kT jets of radius 0.4, and true b tags.
set ExecutionPath {
  Visible Electrons Muons Photons ElectronIsolation MuonIsolation PhotonIsolation
  MissingET FastJetFinder JetFlavorAssociation BTagging UniqueObjectFinder TreeWriter
}

module PdgCodeFilter Visible {
  set InputArray Delphes/stableParticles
  set OutputArray particles
  add PdgCode 12 -12 14 -14 16 -16 1000022 1000039
}
module PdgCodeFilter Electrons {
  set InputArray Visible/particles
  set OutputArray particles
  set PTMin 5.0
  set Invert true
  add PdgCode 11 -11
}
module PdgCodeFilter Muons {
  set InputArray Visible/particles
  set OutputArray particles
  set PTMin 5.0
  set Invert true
  add PdgCode 13 -13
}
module PdgCodeFilter Photons {
  set InputArray Visible/particles
  set OutputArray particles
  set PTMin 10.0
  set Invert true
  add PdgCode 22
}
module Isolation ElectronIsolation {
  set CandidateInputArray Electrons/particles
  set IsolationInputArray Visible/particles
  set OutputArray particles
  set DeltaRMax 0.3
  set PTRatioMax 0.35
}
module Isolation MuonIsolation {
  set CandidateInputArray Muons/particles
  set IsolationInputArray Visible/particles
  set OutputArray particles
  set DeltaRMax 0.3
  set PTRatioMax 0.35
}
module Isolation PhotonIsolation {
  set CandidateInputArray Photons/particles
  set IsolationInputArray Visible/particles
  set OutputArray particles
  set DeltaRMax 0.3
  set PTRatioMax 0.1
}
module Merger MissingET {
  add InputArray Visible/particles
  set MomentumOutputArray momentum
}
module FastJetFinder FastJetFinder {
  set InputArray Visible/particles
  set OutputArray jets
  set JetAlgorithm 6
  set ParameterR 0.4
  set JetPTMin 15.0
}
module JetFlavorAssociation JetFlavorAssociation {
  set PartonInputArray Delphes/partons
  set ParticleInputArray Delphes/allParticles
  set JetInputArray FastJetFinder/jets
  set DeltaR 0.4
  set PartonPTMin 1.0
  set PartonEtaMax 5.0
}
module BTagging BTagging {
  set JetInputArray FastJetFinder/jets
  add EfficiencyFormula 0 0.0 5 1.0
}
module UniqueObjectFinder UniqueObjectFinder {
  add InputArray PhotonIsolation/particles photons
  add InputArray ElectronIsolation/particles electrons
  add InputArray MuonIsolation/particles muons
  add InputArray FastJetFinder/jets jets
}
module TreeWriter TreeWriter {
  add Branch UniqueObjectFinder/jets Jet Jet
  add Branch UniqueObjectFinder/electrons Electron Electron
  add Branch UniqueObjectFinder/photons Photon Photon
  add Branch UniqueObjectFinder/muons Muon Muon
  add Branch MissingET/momentum MissingET MissingET
}
