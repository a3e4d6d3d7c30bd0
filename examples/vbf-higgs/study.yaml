# Limits from one LHE file with MadGraph reweight points. No generator is needed.
format: 1
title: Higgs operators in vector-boson fusion
luminosity_fb: 300

coefficients: [cHbox, cHDD, cHW, cHB, cHWB]   # `lhcreach inspect` lists those that a file can give.

samples:
  vbf:
    files: smeftsim-VBFH-1.lhe.gz
    k_factor: 0.00227                 # The Higgs boson is undecayed: count its decays to two photons.

selection:
  smearing: {}                        # A rough detector for the jets.
  objects:
    jets: {from: jets, where: pt > 30 and abs(eta) < 4.7}
    higgs: {from: particles, where: pdg == 25 and abs(rapidity) < 2.5}
  cuts:
    - {name: central Higgs boson, require: count(higgs) == 1}
    - {name: two jets, require: count(jets) >= 2}
    - {name: dijet mass above 400 GeV, require: m_jj > 400}
  observables:
    m_jj: {value: "(jets[0] + jets[1]).mass", label: "$m_{jj}$", unit: GeV}
    pt_j: {value: "jets[0].pt", label: "$p_T(j_1)$", unit: GeV}
    pt_h: {value: "higgs[0].pt", label: "$p_T(h)$", unit: GeV}
    dphi_jj: {value: "delta_phi(jets[0], jets[1])", label: '$\Delta\phi_{jj}$'}
    deta_jj: {value: "delta_eta(jets[0], jets[1])", label: '$\Delta\eta_{jj}$'}

methods:
  rate: {}
  shape:
    histogram: {on: pt_j, edges: [30, 100, 200, 350]}
    second_histogram: {on: dphi_jj, edges: [0, 1.05, 2.1]}
