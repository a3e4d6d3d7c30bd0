# The mass reach for a Z' from Delphes ROOT files, one set for each mass. No generator is needed.
format: 1
title: A sequential Z' in dielectrons
energy_gev: 13600
luminosity_fb: [300, 3000]

search:
  scan: {mass: [3000, 4000, 5000, 6000, 7000]}

samples:
  zprime:
    signal: true
    files: inputs-results/files/zprime_mass={mass}/*.root
    # cross_section_pb: [...]         # One for each mass, where the files hold none, as DelphesPythia8's do not.
  drell-yan:
    files: inputs-results/files/drell-yan/*.root

selection:
  objects:
    electrons: {from: electrons, where: pt > 50 and abs(eta) < 2.5}
  cuts:
    - {name: two electrons, require: count(electrons) >= 2}
    - {name: mass above 1.5 TeV, require: m_ee > 1500}
  observables:
    m_ee: {value: "(electrons[0] + electrons[1]).mass", label: "$m_{ee}$", unit: GeV}
    pt_e: {value: "electrons[0].pt", label: "$p_T(e_1)$", unit: GeV}

methods:                              # Thresholds and edges are tuned for each mass.
  shape:
    histogram: {on: m_ee, bins: 5}
  cut:                                # The last is the headline.
    cut: {on: m_ee}

scenarios:
  default:
    normalisation: {zprime: 0.1, drell-yan: 0.2}
