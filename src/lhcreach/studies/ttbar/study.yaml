# Thirteen operators in semileptonic top pairs: the analysis of arXiv:2111.01838.
format: 1
name: ttbar
title: Top-quark operators with an edge-convolution network
cite: "2111.01838"
energy_gev: 13000
luminosity_fb: 3000
held_mb: 3000                        # The scale standard then stays in memory.
order: linear

model: top
# Warsaw-basis coefficients as C v^2 / Lambda^2, by the dictionary of arXiv:1802.07237. 1 / v^2 is 16.495 TeV^-2.
coefficients:
  G: {cG: 16.495}
  uG_33: {ctG: 16.495}
  uW_33: {ctW: 16.495}
  phiq3_33: {cHQ3: 16.495}
  qq1_i33i: {cQj11: 2.74917, cQj31: 2.74917, cQj18: 16.495, cQj38: 16.495}
  qq3_i33i: {cQj11: 8.2475, cQj31: -2.74917, cQj18: 49.485, cQj38: -16.495}
  qq3_ii33: {cQj31: 16.495}
  qu8_ii33: {ctj8: 16.495}
  qu8_33ii: {cQu8: 16.495}
  qd8_33ii: {cQd8: 16.495}
  ud8_33ii: {ctd8: 16.495}
  uu_i33i: {ctu1: 5.49833, ctu8: 32.99}
  lq3_ii33: {cQl3: 16.495}

samples:
  ttbar:
    events: {quick: 40000, standard: 560000, full: 4000000}
    chunk_events: 10000
    madgraph:
      # Three-body decays, so that contact terms and spin correlations are in the amplitude.
      process:
        - p p > t t~, t > b l+ vl, t~ > b~ j j
        - p p > t t~, t > b j j, t~ > b~ l- vl~
      # Only the lepton is cut, well below the selection.
      settings:
        {cut_decays: true, ptl: 20, etal: 2.8, ptj: 0, etaj: -1, drjj: 0, drjl: 0, dynamical_scale_choice: 3}
      # The four-quark operators need quarks and high pT, so those events are sampled more often and weighted back.
      bias_power: 5
      define: {q: u d s c u~ d~ s~ c~}
      mixture:
        - share: 3
        - process:
            - q q > t t~, t > b l+ vl, t~ > b~ j j
            - q q > t t~, t > b j j, t~ > b~ l- vl~
    level: particle
    truth: {jet_radius: 0.4, lepton_pt_gev: 30, lepton_eta: 2.5}
    shower:
      settings:
        ParticleDecays:limitTau0: true  # CMS's stable particles.
        # For speed.
        PartonLevel:MPI: false
        111:mayDecay: false
        Check:history: false
    # 832 pb for top pairs, times 29.2% for an electron or a muon and jets, over this process's 145 pb without cuts.
    k_factor: 1.68

selection:  # The particle level of CMS's measurement, arXiv:1610.04191.
  objects:
    leptons: {from: [electrons, muons], where: pt > 30 and abs(eta) < 2.5}
    jets: {from: jets, where: pt > 25 and abs(eta) < 2.5}
    bjets: {from: jets, where: btag}
  cuts:
    - {name: one lepton, require: count(leptons) == 1}
    - {name: four or more jets, require: count(jets) >= 4}
    - {name: two or more b jets, require: count(bjets) >= 2}
  reconstruct: reconstruction.py:assign_jets
  define:
    w_had: sum(assigned[role == 1])
    t_had: w_had + assigned[role == 2][0]
    w_lep: sum(merge(leptons, neutrinos))
    t_lep: w_lep + assigned[role == 3][0]
    b_had: assigned[role == 2][0]
    b_lep: assigned[role == 3][0]
    w_jets: assigned[role == 1]
  observables:
    pt_th: {value: t_had.pt, label: '$p_T(t_h)$', unit: GeV}
    y_th: {value: abs(t_had.rapidity), label: '$|y(t_h)|$'}
    pt_tl: {value: t_lep.pt, label: '$p_T(t_\ell)$', unit: GeV}
    y_tl: {value: abs(t_lep.rapidity), label: '$|y(t_\ell)|$'}
    pt_tt: {value: (t_had + t_lep).pt, label: '$p_T(t\bar t)$', unit: GeV}
    y_tt: {value: abs((t_had + t_lep).rapidity), label: '$|y(t\bar t)|$'}
    m_tt: {value: (t_had + t_lep).mass, label: '$m(t\bar t)$', unit: GeV}
    pt_b1: {value: "bjets[0].pt", label: '$p_T(b_1)$', unit: GeV}
    ht: {value: sum(jets.pt) + sum(leptons.pt), label: '$H_T$', unit: GeV}

networks:
  gnn:  # Fourteen classes: the SM, and each coefficient's linear term.
    graph: graph.py:decay_chain
    convolutions: [60, 60]
    hidden: [40]
    fixed_widths: true
    training: &training {learning_rate: 0.001, plateau: 3, patience: 10, epochs: 15, batch: 100}  # The paper allows 100.
    outputs:
      bsm: {value: 1 - gnn_SM, label: P(BSM)}
  pair:  # The two-operator example.
    graph: graph.py:decay_chain
    convolutions: [60, 60]
    hidden: [40]
    fixed_widths: true
    classes: {SM: "1", qu8: qu8_ii33, qq3: qq3_ii33}
    training: {<<: *training, epochs: 10}
    outputs:
      either: {value: pair_qu8 + pair_qq3, label: P(BSM)}

methods:
  distributions:
    published: &cms
      rivet: CMS_2016_I1491950
      luminosity_fb: 2.3
      distributions:
        pt_th: {on: pt_th, tables: d42-x02-y01, covariance: d43, normalised: true}
        y_th: {on: y_th, tables: d44-x02-y01, covariance: d45, normalised: true}
        pt_tl: {on: pt_tl, tables: d46-x02-y01, covariance: d47, normalised: true}
        y_tl: {on: y_tl, tables: d48-x02-y01, covariance: d49, normalised: true}
        pt_tt: {on: pt_tt, tables: d50-x02-y01, covariance: d51, normalised: true}
        m_tt: {on: m_tt, tables: d52-x02-y01, covariance: d53, normalised: true}
        y_tt: {on: y_tt, tables: d54-x02-y01, covariance: d55, normalised: true}
        pt_th by y_th:
          on: pt_th
          ranges: {on: y_th, edges: [0, 0.5, 1, 1.5, 2.5]}
          tables: [d68-x02-y01, d69-x02-y01, d70-x02-y01, d71-x02-y01]
          covariance: d72
          normalised: true
        y_tt by m_tt:
          on: y_tt
          ranges: {on: m_tt, edges: [300, 450, 625, 850, 2000]}
          tables: [d73-x02-y01, d74-x02-y01, d75-x02-y01, d76-x02-y01]
          covariance: d77
          normalised: true
        m_tt by pt_tt:
          on: m_tt
          ranges: {on: pt_tt, edges: [0, 35, 80, 140, 500]}
          tables: [d78-x02-y01, d79-x02-y01, d80-x02-y01, d81-x02-y01]
          covariance: d82
          normalised: true
        # Single bins of the cross section, for operators that change the rate and no shape.
        absolute pt_th: {on: pt_th, tables: d01-x02-y01}
  gnn-cut:
    cut: {on: bsm}
    published: *cms
  # Two operators at once.
  pair-no-cut:
    coefficients: &pair [qq3_ii33, qu8_ii33]
    histogram: &pt_b1 {on: pt_b1, edges: [25, 60, 90, 120, 160, 210, 280, 380]}
  pair-operator-cut:
    coefficients: *pair
    cut: {on: {pair_qq3: qq3_ii33, pair_qu8: qu8_ii33}}
    histogram: *pt_b1
  pair-bsm-cut:
    coefficients: *pair
    cut: {on: either}
    histogram: *pt_b1
  pair-scores-2d:
    coefficients: *pair
    histogram: {on: pair_qq3, bins: 5}
    second_histogram: {on: pair_qu8, bins: 5}
  pair-scores-1d:
    coefficients: *pair
    histogram: {on: either, bins: 10}
  # Beyond the paper: boosted trees on the observables, and the learnt likelihood ratio.
  bdt: {learned: bdt}
  optimal: {learned: optimal}

scenarios:
  default:
    normalisation: 0.06
    uncorrelated: 0.01
    jet_energy_scale: 0.02
    b_tagging: 0
    most_bins: 32
    # No part of the top pair is heavier than the whole.
    validity: {on: [m_tt, ht], below_gev: 2000}
  paper:  # CMS's covariance for its distributions; the statistical error alone for the two operators.
    likelihood: chi-square
    normalisation: 0
    uncorrelated: 0
    jet_energy_scale: 0
    b_tagging: 0
    scale_and_pdf: false
    simulation_statistics: false
    fixed_widths: true
    learned: none
    most_bins: 36

report: lhcreach.studies.ttbar.report:sections
