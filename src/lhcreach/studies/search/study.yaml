# The mass reach for a new particle. This runs as it stands; change it into your own study.
# An editor that knows JSON Schema completes and explains every key.
format: 1
title: A sequential Z' in dielectrons
energy_gev: 13600
luminosity_fb: [300, 3000]

search:
  scan:
    mass: [4000, 5000, 6000, 7000]   # The reach is given in the first parameter. Others may follow.

# With a UFO model, scan its own parameters and let MadGraph recompute the width:
# model: {name: path/to/Zprime_UFO, parameters: {WZp: auto}}
# search: {scan: {MZp: [3000, 4500], gq: [0.1, 0.25]}}
# and give the signal   madgraph: {process: p p > zp > e+ e-}

samples:
  zprime:
    signal: true                     # Simulated at every grid point.
    events: {quick: 300, standard: 5000}
    pythia:
      settings:
        NewGaugeBoson:ffbar2gmZZprime: true
        Zprime:gmZmode: 3            # The Z' alone, without interference.
        32:m0: "{mass}"
        32:onMode: false
        32:onIfAny: 11
        PhaseSpace:mHatMin: 1000
        PartonLevel:MPI: false       # Faster, and isolated leptons hardly notice.
    detector: {card: CMS}
  drell-yan:
    events: {quick: 3000, standard: 30000}
    chunk_events: 1000
    madgraph:
      process: p p > e+ e-
      settings: {mmll: 1200}         # Looser than the selection.
      bias_power: 10                 # Fills the tail: each bin needs simulated background events.
    shower:
      settings: {PartonLevel:MPI: false}
    k_factor: 1.2

selection:
  objects:
    electrons: {from: electrons, where: pt > 50 and abs(eta) < 2.5}
  cuts:
    - {name: two electrons, require: count(electrons) >= 2}
    - {name: mass above 1.5 TeV, require: m_ee > 1500}
  observables:
    m_ee: {value: "(electrons[0] + electrons[1]).mass", label: "$m_{ee}$", unit: GeV}

methods:                             # Each is a way to bin the events. The last is the headline.
  shape:
    histogram: {on: m_ee, edges: [2500, 3500, 4500, 5500]}   # Or tuned, given more events: bins: 6.
  cut:                               # Its threshold is tuned for each grid point.
    cut: {on: m_ee}
  optimal: {learned: optimal}        # One network for the whole grid, learnt from the objects.

scenarios:
  default:
    normalisation: {zprime: 0.1, drell-yan: 0.2}
    uncorrelated: 0.1
