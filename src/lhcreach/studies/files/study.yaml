# Limits from event files that you have already. No generator is installed unless a sample needs one.
# First look at them:   lhcreach inspect "events/*.lhe.gz"
format: 1
title: Limits from my events
luminosity_fb: 300

# Parameters that the files' MadGraph reweight points vary; `inspect` lists those that they can give.
coefficients: [cHW]
# For a mass reach instead, replace `coefficients` by a scan, and put {mass} into the signal's files:
# search: {scan: {mass: [1000, 1500, 2000]}}

samples:
  signal:
    signal: true
    files: events/signal*.lhe.gz      # LHE, HepMC, Delphes ROOT or LHCO, relative to this file.
    # cross_section_pb: 0.5           # Where the files do not tell. A scanned signal takes a list.
    # level: detector                 # Go on through Pythia and Delphes.
    # weights_from: events/*.lhe.gz   # For HepMC and ROOT files: the LHE files that define their weights.
    # reweight: p p > e+ e- NP<=1     # For LHE files without reweight points; name the UFO under `model`.
    # collections: {fatjets: FatJet}  # Further Delphes branches.
  # background:
  #   files: events/background*.root
  #   cross_section_pb: 12.3

selection:
  smearing: {}                        # A rough detector for parton- and particle-level events.
  objects:
    leptons: {from: [electrons, muons], where: pt > 25 and abs(eta) < 2.5}
    jets: {from: jets, where: pt > 30, away_from: {leptons: 0.4}}
  cuts:
    - count(jets) >= 2
  observables:
    m_jj: {value: "(jets[0] + jets[1]).mass", unit: GeV}
    pt_j: {value: "jets[0].pt", unit: GeV}

methods:                              # Each is a way to bin the events. The last is the headline.
  rate: {}
  pt_j:
    histogram: {on: pt_j, bins: 6}
  optimal: {learned: optimal}         # The likelihood ratio, learnt from the objects and the weights.
