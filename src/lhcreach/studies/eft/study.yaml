# Limits on coefficients of an effective theory. This runs as it stands; change it into your own study.
# An editor that knows JSON Schema completes and explains every key.
format: 1
title: Contact interactions in ttbb production, at parton level
energy_gev: 13000
luminosity_fb: [300, 3000]      # Bins are tuned for the first.

model:
  name: four-heavy              # Built in. Or the path of a UFO folder or archive: SMEFTsim_top_MwScheme_UFO.
  # restriction: massless       # The model's restrict_massless.dat. Coefficients that you do not list are zero.
  parameters: {MT: 172.5}       # By the model's own names.

coefficients: [cQb1, ctb8]      # Or combinations: {cV: {cQb1: 1, ctb1: 1}}.

samples:
  ttbb:
    signal: true                # Its weights depend on the coefficients.
    events: {quick: 10000, standard: 100000}
    level: parton               # Or particle (Pythia), or detector (Pythia and Delphes).
    madgraph:
      process: g g > t t~ b b~  # Most public models need their order stated: p p > e+ e- NP<=1.
      settings: {ptb: 30, etab: 2.5, drbb: 0.4}   # The run card's entries. Keep them looser than the selection.
      bias_power: 4             # More events at high energy, weighted back.
      # mixture: [{}, {at: {cQb1: 10}}]           # Half of the events where the coefficients matter.
    # detector: {card: ATLAS}   # Or the path of your own card.
    k_factor: 1.2               # Or an expression: 1.2 + 0.0001 * m_bb.
  # A background has no coefficients:
  # ttjj:
  #   madgraph: {process: p p > t t~ j j}

selection:
  smearing: {}                  # A rough detector for parton-level events.
  objects:
    bjets: {from: jets, where: btag and pt > 50}
    tops: {from: particles, where: abs(pdg) == 6}
  cuts:
    - {name: two b tags, require: count(bjets) >= 2}
  observables:
    m_bb: {value: "(bjets[0] + bjets[1]).mass", label: "$m_{bb}$", unit: GeV}
    m_all: {value: "(bjets[0] + bjets[1] + tops[0] + tops[1]).mass", label: "$m_{ttbb}$", unit: GeV}
    pt_b: {value: "bjets[0].pt", label: "$p_T(b_1)$", unit: GeV}
    pt_t: {value: "tops[0].pt", label: "$p_T(t_1)$", unit: GeV}
    dr_bb: {value: "delta_r(bjets[0], bjets[1])", label: '$\Delta R_{bb}$'}

methods:                        # Each is a way to bin the events. The last is the headline.
  rate: {}
  m_bb:
    histogram: {on: m_bb, bins: 6}
  bdt: {learned: bdt}           # Boosted trees on the observables.
  optimal: {learned: optimal}   # The likelihood ratio, learnt from the objects and the weights.

scenarios:
  default:
    normalisation: 0.1
    uncorrelated: 0.05
    validity: {on: [m_all], below_gev: 2000}
