# Four-fermion operators in the tail of the dilepton mass, with the public SMEFTsim model.
format: 1
title: High-mass Drell-Yan in the SMEFT
energy_gev: 13000
luminosity_fb: 140

model:
  name: SMEFTsim_U35_MwScheme_UFO     # The folder, beside this file. A zip or tar archive of it works too.
  restriction: massless

coefficients: [clq1, clq3, ceu]       # In TeV^-2, as the model's LambdaSMEFT is 1 TeV.

samples:
  drell-yan:
    events: {quick: 5000, standard: 50000}
    madgraph:
      process: p p > l+ l- NP<=1 SMHLOOP=0
      settings: {mmll: 300}           # Looser than the selection.
      bias_power: 5                   # Fills the tail.
    shower:
      settings: {PartonLevel:MPI: false}   # Faster, and isolated leptons hardly notice.
    detector: {card: CMS}

selection:
  objects:
    leptons: {from: [electrons, muons], where: pt > 40 and abs(eta) < 2.4}
  define:
    pair: leptons[0] + leptons[1]
    lepton: leptons[charge < 0][0]
  cuts:
    - {name: two leptons, require: count(leptons) == 2}
    - {name: same flavour and opposite charge, require: "leptons[0].flavor == leptons[1].flavor and pair.charge == 0"}
    - {name: mass above 400 GeV, require: pair.mass > 400}
  observables:
    m_ll: {value: pair.mass, label: '$m_{\ell\ell}$', unit: GeV}
    y_ll: {value: abs(pair.rapidity), label: '$|y_{\ell\ell}|$'}
    cos_theta: {value: "cos_theta_star(lepton, pair)", label: '$\cos\theta^*$'}

networks:
  nn: {}                              # Learns from the three observables.

methods:
  mass:
    histogram: {on: m_ll, edges: [400, 600, 900, 1300, 1800, 2500]}
  network:
    histogram: {on: "nn_{coefficient} / (nn_{coefficient} + nn_SM)", bins: 8}
