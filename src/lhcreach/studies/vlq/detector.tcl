# Delphes's CMS detector, with the jets of arXiv:2505.07769. Jets are b-tagged by weight, in the study's selection.
source delphes_card_CMS.tcl

set ExecutionPath {
  ParticlePropagator
  ChargedHadronTrackingEfficiency ElectronTrackingEfficiency MuonTrackingEfficiency
  ChargedHadronMomentumSmearing ElectronMomentumSmearing MuonMomentumSmearing
  TrackMerger ECal HCal EFlowMerger EFlowFilter
  ElectronFilter ElectronEfficiency ElectronIsolation MuonEfficiency MuonIsolation MissingET
  NarrowJets JetShapes CalibratedJets HeavyQuarks JetFlavours WideJets Writer
}

module FastJetFinder NarrowJets {
  set InputArray EFlowMerger/eflow
  set OutputArray jets
  set JetAlgorithm 6
  set ParameterR 0.4
  set JetPTMin 20.0
}

# It rejects no jet, and fills PTD and MeanSqDeltaR from the constituents.
module PileUpJetID JetShapes {
  set JetInputArray NarrowJets/jets
  set TrackInputArray HCal/eflowTracks
  set NeutralInputArray ECal/eflowPhotons
  set OutputArray jets
  set UseConstituents 1
  set JetPTMinForNeutrals 1.0e6
}

module EnergyScale CalibratedJets {
  set InputArray JetShapes/jets
  set OutputArray jets
  set ScaleFormula $JetEnergyScale::ScaleFormula
}

# A jet's flavour is 5 or 4 if such a quark above 5 GeV lies within its radius, and otherwise 0.
module PdgCodeFilter HeavyQuarks {
  set InputArray Delphes/partons
  set OutputArray partons
  set PTMin 5.0
  set Invert true
  add PdgCode 4 -4 5 -5
}

module JetFlavorAssociation JetFlavours {
  set PartonInputArray HeavyQuarks/partons
  set ParticleInputArray Delphes/allParticles
  set ParticleLHEFInputArray none
  set JetInputArray CalibratedJets/jets
  set DeltaR 0.4
  set PartonEtaMax 3.0
}

# With plain kT axes the single axis is the jet's own, so that the girth is the radius times tau1.
module FastJetFinder WideJets {
  set InputArray EFlowMerger/eflow
  set OutputArray jets
  set JetAlgorithm 6
  set ParameterR 1.2
  set JetPTMin 190.0
  set ComputeNsubjettiness 1
  set Beta 1.0
  set AxisMode 3
}

module TreeWriter Writer {
  add Branch CalibratedJets/jets Jet Jet
  add Branch WideJets/jets FatJet Jet
  add Branch ElectronIsolation/electrons Electron Electron
  add Branch MuonIsolation/muons Muon Muon
  add Branch MissingET/momentum MissingET MissingET
}
