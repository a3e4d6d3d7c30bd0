# The mass reach for a new particle. This runs as it stands; change it into your own study.
# An editor that knows JSON Schema completes and explains every key.
format: 1
title: A sequential Z' in dimuons
energy_gev: 13600
luminosity_fb: [300, 3000]

search:
  scan:
    mass: [3000, 4500, 6000, 7500]   # The reach is given in the first parameter. Others may follow.

# With a UFO model, scan its own parameters and let MadGraph recompute the width:
# model: {name: path/to/Zprime_UFO, parameters: {WZp: auto}}
# search: {scan: {MZp: [3000, 4500], gq: [0.1, 0.25]}}
# and give the signal   madgraph: {process: p p > zp > mu+ mu-}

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
        32:onIfAny: 13
        PhaseSpace:mHatMin: 1000
    detector: {card: CMS}
  drell-yan:
    events: {quick: 3000, standard: 30000}
    chunk_events: 1000
    madgraph:
      process: p p > mu+ mu-
      settings: {mmll: 1000}         # Looser than the selection.
      bias_power: 6                  # Fills the tail. Slices do too: {between: [mmll, mmllmax], edges_gev: [...]}.
    k_factor: 1.2

selection:
  objects:
    muons: {from: muons, where: pt > 50 and abs(eta) < 2.4}
  cuts:
    - {name: two muons, require: count(muons) >= 2}
    - {name: mass above 1.5 TeV, require: m_mumu > 1500}
  observables:
    m_mumu: {value: "(muons[0] + muons[1]).mass", label: '$m_{\mu\mu}$', unit: GeV}

methods:                             # Thresholds and edges are tuned for each grid point.
  cut:
    cut: {on: m_mumu}
  shape:
    histogram: {on: m_mumu, bins: 6}

scenarios:
  default:
    normalisation: {zprime: 0.1, drell-yan: 0.2}
    uncorrelated: 0.1
    fewest_effective_events: 10
