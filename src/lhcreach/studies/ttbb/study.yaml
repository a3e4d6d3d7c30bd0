# Four-heavy-quark operators in dileptonic t t~ b b~ production: the analysis of arXiv:1807.02130.
format: 1
name: ttbb
title: Four-heavy-quark operators in ttbb production
cite: "1807.02130"
energy_gev: 13000
luminosity_fb: 300
held_mb: 2000                        # The scale standard then stays in memory.

model: four-heavy
coefficients: [cQQ1, cQQ8, cQt1, cQt8, cQb1, cQb8, ctb1, ctb8, cQtQb1, cQtQb8]
injection: {cQb1: 5, ctb1: 3}

samples:
  ttbb:
    events: {quick: 20000, standard: 190000, full: 2000000}
    madgraph:
      process: p p > t t~ b b~, t > b l+ vl, t~ > b~ l- vl~
      # The visible phase space of the CMS measurement. Both scales are a quarter of the summed transverse mass.
      settings: {cut_decays: true, ptl: 20, etal: 2.4, ptb: 20, etab: 2.5, drbb: 0.5, drbl: 0.5, drll: 0,
                 dynamical_scale_choice: 3, scalefact: 0.5}
      # Half of the events follow the SM, and half the contact diagrams alone, which fill the tails.
      # Every event gets all 66 terms, whichever half it comes from.
      mixture:
        - {}
        - process: p p > t t~ b b~ QCD<=2 QED=0, t > b l+ vl, t~ > b~ l- vl~
          at: {cQQ1: 8, cQt1: 8, cQb1: 8, ctb1: 8, cQtQb1: 6}
    detector: {card: CMS}
    # These cuts give 35 fb at leading order. The paper has 78 fb, so every term is multiplied by 2.2.
    cross_section_pb: 0.078

selection:
  # The b tags of Delphes's CMS card, as weights: no event is lost to them. With another card, remove this.
  tagging:
    b: 0.85 * tanh(0.0025 * pt) * 25 / (1 + 0.063 * pt)
    c: 0.25 * tanh(0.018 * pt) / (1 + 0.0013 * pt)
    light: 0.01 + 3.8e-5 * pt
    copies_from: [2]
  objects:
    leptons: {from: [electrons, muons], where: pt > 20 and abs(eta) < 2.4}
    jets: {from: jets, where: pt > 30 and abs(eta) < 2.5}
    bjets: {from: jets, where: btag}
  cuts:
    - {name: two leptons, require: count(leptons) == 2}
    - {name: missing pT > 30 GeV, require: met.pt > 30}
    - {name: four or more jets, require: count(jets) >= 4}
    - {name: two or more b tags, require: count(bjets) >= 2}
  reconstruct: reconstruction.py:assign_b_jets
  observables: &observables
    dr_l1_l2: {value: "delta_r(l1, l2)", label: '$\Delta R(\ell_1, \ell_2)$'}
    dr_b1_b2: {value: "delta_r(b1, b2)", label: '$\Delta R(b_1, b_2)$'}
    dr_b1_l1: {value: "delta_r(b1, l1)", label: '$\Delta R(b_1, \ell_1)$'}
    dr_b2_l2: {value: "delta_r(b2, l2)", label: '$\Delta R(b_2, \ell_2)$'}
    dr_add1_add2: {value: "delta_r(add1, add2)", label: '$\Delta R(\mathrm{add}_1, \mathrm{add}_2)$'}
    m_l1_l2: {value: (l1 + l2).mass, label: '$m(\ell_1, \ell_2)$', unit: GeV}
    m_b1_b2: {value: (b1 + b2).mass, label: '$m(b_1, b_2)$', unit: GeV}
    m_b1_l1: {value: (b1 + l1).mass, label: '$m(b_1, \ell_1)$', unit: GeV}
    m_b2_l2: {value: (b2 + l2).mass, label: '$m(b_2, \ell_2)$', unit: GeV}
    m_add1_add2: {value: (add1 + add2).mass, label: '$m(\mathrm{add}_1, \mathrm{add}_2)$', unit: GeV}
    m4b: {value: (b1 + b2 + add1 + add2).mass, label: '$M_{4b}$', unit: GeV}
    m4b2l: {value: (l1 + l2 + b1 + b2 + add1 + add2).mass, label: '$M_{4b2\ell}$', unit: GeV}
    pt_l1: {value: l1.pt, label: '$p_T(\ell_1)$', unit: GeV}
    pt_l2: {value: l2.pt, label: '$p_T(\ell_2)$', unit: GeV}
    pt_b1: {value: b1.pt, label: '$p_T(b_1)$', unit: GeV}
    pt_b2: {value: b2.pt, label: '$p_T(b_2)$', unit: GeV}
    pt_add1: {value: add1.pt, label: '$p_T(\mathrm{add}_1)$', unit: GeV}
    pt_add2: {value: add2.pt, label: '$p_T(\mathrm{add}_2)$', unit: GeV}
    ht: {value: sum(jets.pt) + sum(leptons.pt), label: '$H_T$', unit: GeV}

# The generator's cuts define the fiducial volume, so this selection only names its objects.
fiducial:
  objects:
    leptons: {from: [electrons, muons]}
  reconstruct: reconstruction.py:assign_b_jets
  observables: *observables

networks:
  nn:  # Appendix B of the paper.
    inputs: [dr_l1_l2, dr_b1_b2, dr_b1_l1, dr_b2_l2, dr_add1_add2, m_l1_l2, m_b1_b2, m_b1_l1, m_b2_l2,
             m_add1_add2, m4b, m4b2l, pt_l1, pt_l2, pt_b1, pt_b2, pt_add1, pt_add2]
    hidden: [50]
    dropout: 0.1
    classes:  # The two QtQb operators hold both chiralities of the top quark, and stay out of the training.
      SM: "1"
      tL: &left [cQQ1*cQQ1, cQQ8*cQQ8, cQb1*cQb1, cQb8*cQb8]
      tR: &right [cQt1*cQt1, cQt8*cQt8, ctb1*ctb1, ctb8*ctb8]
    training: {optimiser: sgd, learning_rate: 0.005, decay: 1.0e-6, momentum: 0.8, batch: 128, epochs: 100,
               plateau: null, patience: null}
    outputs:  # Table 2 of the paper.
      left: {value: nn_tL / (nn_tL + nn_SM), label: '$P(t_L) / (P(t_L) + P(\mathrm{SM}))$'}
      right: {value: nn_tR / (nn_tR + nn_SM), label: '$P(t_R) / (P(t_R) + P(\mathrm{SM}))$'}
      eft: {value: nn_tL + nn_tR, label: '$P(t_L) + P(t_R)$'}
      handedness: {value: nn_tL / (nn_tL + nn_tR), label: '$P(t_L) / (P(t_L) + P(t_R))$'}
  optimal: {training: {epochs: 8}}   # The validation loss is least by then.

methods:
  rate:
    measurement: {cross_section_fb: 88, errors_fb: [12, 29], luminosity_fb: 2.3}
  m4b-cut:
    cut: {on: m4b, above: 1100}
  nn-cut:
    cut:
      on: &discriminants
        left: [cQQ1, cQQ8, cQb1, cQb8]
        right: [cQt1, cQt8, ctb1, ctb8]
        eft: [cQtQb1, cQtQb8]
      above: 0.83
  nn-template:
    histogram: {on: *discriminants, bins: 12}
    templates: {tL: *left, tR: *right, scalar: [cQtQb1*cQtQb1, cQtQb8*cQtQb8]}
  # Two coefficients at once: section 5 of the paper.
  plane-cut:
    coefficients: [cQb1, ctb1]
    cut: {on: eft, above: 0.83}
  plane-regions:  # SR2, then SR1.
    coefficients: [cQb1, ctb1]
    cut: {on: eft, above: 0.83}
    histogram: {on: handedness, bins: 2}
  plane-template:
    coefficients: [cQb1, ctb1]
    histogram: {on: eft, bins: 6}
    second_histogram: {on: handedness, bins: 5}
    templates: {tL: *left, tR: *right}
  # Beyond the paper: boosted trees on the observables, and the learnt likelihood ratio.
  bdt: {learned: bdt}
  optimal: {learned: optimal}

scenarios:
  default:
    normalisation: 0.1
    uncorrelated: 0.05
    jet_energy_scale: 0.02
    b_tagging: 0.03
    thresholds: tuned
    # No pair or subset of the six objects is heavier than all of them together.
    validity: &validity {on: [m4b2l, ht], below_gev: 2000}
  paper:  # The statistical error and 10% in each bin.
    likelihood: chi-square
    learned: cut
    uncorrelated: 0.1
    normalisation: 0
    jet_energy_scale: 0
    b_tagging: 0
    scale_and_pdf: false
    simulation_statistics: false
    validity: *validity

# The figures of the paper. They need the methods and the scenario "paper" above; remove this line if you change those.
report: lhcreach.studies.ttbb.report:sections
