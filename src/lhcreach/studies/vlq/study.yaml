# Pairs of vectorlike B quarks, each decaying to b Phi with Phi to bb or gg, in jets alone (arXiv:2505.07769).
format: 1
title: A vectorlike B that decays to b Φ, in fully hadronic events
cite: "2505.07769"
energy_gev: 14000
luminosity_fb: [3000, 300]
held_mb: 2000                        # The scale standard then stays in memory.

model:
  name: vlq
  # Pair production needs none of the new couplings, and the backgrounds must not have them.
  parameters: {gWL: 0, gZL: 0, yHR: 0, yPL: 0, yPb: 0, kG: 0}

search:
  scan:
    b_mass_gev: [1000, 1200, 1400, 1600, 1800, 2000, 2200, 2400, 2600, 2800, 3000]
    phi_mass_gev: [300, 400, 500, 600, 700, 800, 900, 1000]
    phi_decay: {bb: 5 -5, gg: 21 21}
  sets: {b_mass_gev: MBP}            # So MadGraph runs once for each B mass. Pythia makes the decays.
  without: [{b_mass_gev: 1000, phi_mass_gev: 1000}]
  quick: {b_mass_gev: [1200, 1600, 2000, 2400, 3000], phi_mass_gev: [400]}
  variants:
    branching_ratio: {values: [1.0, 0.7, 0.4], power: 2}

samples:
  multijet:                          # The paper leaves these out.
    events: {quick: 35000, standard: 125000}
    chunk_events: 2500
    pythia:
      settings:
        <<: &shower {PartonLevel:MPI: false, Check:history: false}   # Twice as fast; see docs/vlq.md.
        HardQCD:all: true
        PhaseSpace:pTHatMin: 250
        PhaseSpace:bias2Selection: true
        PhaseSpace:bias2SelectionPow: 6.5
        PhaseSpace:bias2SelectionRef: 1000
        Enhancements:doEnhance: true         # Gluons split into b quarks four times as often, weighted back.
        EnhancedSplittings:List: "{fsr:G2BB=4}"
        Enhancements:overSampleFSR: 2
    detector: &detector {card: detector.tcl}
    collections: &collections {jets: Jet, fatjets: FatJet}

  BB:
    signal: true
    events: {quick: 350, standard: 350, full: 21000}
    chunk_events: 350
    madgraph:
      process: p p > bp bp~
      settings: &fast_build {global_flag: -O0, aloha_flag: -O1, matrix_flag: -O0, hel_recycling: false}
      survey: {points: 500, accuracy: 0.05}
    shower:
      settings:
        <<: *shower
        SLHA:readFrom: 0                     # Or the masses in MadGraph's banner would win.
        6000007:all: bp bpbar 2 -1 1 {b_mass_gev} 0.1
        6000007:isResonance: true
        6000007:oneChannel: 1 1 100 5 6100001
        6100001:all: phi void 1 0 0 {phi_mass_gev} 0.01
        6100001:isResonance: true
        6100001:oneChannel: 1 1 100 {phi_decay}
    detector: *detector
    collections: *collections
    k_factor: 1.3

  # The backgrounds of the paper's table 2. Each K-factor is the cross section of its table 1, over the inclusive one
  # at leading order (both in pb), times the branching ratios that Pythia is held to. The leading order is
  # MadGraph's without cuts and without the extra jet. For tt it is the matched sample's own, which is 6% larger.
  tt: &matched
    events: {quick: 7500, standard: 75000}
    chunk_events: 2500
    madgraph:
      process: [p p > t t~, p p > t t~ j]
      settings: {global_flag: -O1}
      bias_power: 10
      survey: {points: 500, accuracy: 0.1}
    matching: {max_jets: 1, xqcut_gev: 60, qcut_gev: 90}
    shower:
      settings: &hadronic_w
        <<: *shower
        Beams:setProductionScalesFromLHEF: false   # The shower starts at the hard scale, and not at 14 TeV.
        24:onMode: false
        24:onIfAny: 1 2 3 4 5
    detector: *detector
    collections: *collections
    k_factor: 0.695                  # 988.57 / 646 * 0.674^2

  ttH:                               # From here on, compiling costs more than generating.
    <<: *matched
    events: {quick: 1000, standard: 5000}
    chunk_events: 1000
    madgraph: &light
      process: [p p > t t~ h, p p > t t~ h j]
      define: {w: w+ w-}
      settings: &light_build {<<: *fast_build, nhel: 1}
      bias_power: 10
      survey: {points: 200, accuracy: 0.5}
    shower:
      settings: &higgs_to_bb {<<: *hadronic_w, 25:onMode: false, 25:onIfMatch: 5 -5}
    k_factor: 0.339                  # 0.61 / 0.476 * 0.674^2 * 0.582

  ttZ:
    <<: *matched
    events: {quick: 1000, standard: 3000}
    chunk_events: 1000
    madgraph: {<<: *light, process: [p p > t t~ z, p p > t t~ z j]}
    shower:
      settings: &hadronic_z {<<: *hadronic_w, 23:onMode: false, 23:onIfAny: 1 2 3 4 5}
    k_factor: 0.479                  # 1.05 / 0.696 * 0.674^2 * 0.699

  ttW:
    <<: *matched
    events: {quick: 1000, standard: 2000}
    chunk_events: 1000
    madgraph: {<<: *light, process: [p p > t t~ w, p p > t t~ w j]}
    k_factor: 0.506                  # 0.65 / 0.393 * 0.674^3

  tb:                                # The s and t channels: table 1's 'tb' and 't + jets' together.
    <<: *matched
    events: {quick: 1000, standard: 4000}
    chunk_events: 1000
    madgraph: {<<: *light, process: [p p > t b~, p p > t~ b, p p > t b~ j, p p > t~ b j]}
    k_factor: 0.828                  # 260.35 / 211.9 * 0.674

  Z:
    <<: *matched
    events: {quick: 1500, standard: 9000}
    chunk_events: 1500
    madgraph: &boson
      <<: *light
      process: p p > z j
      settings: {<<: *fast_build, htjmin: 250}
      survey: {points: 500, accuracy: 0.1}
    shower:
      settings: &z_to_bb {<<: *hadronic_w, 23:onMode: false, 23:onIfAny: 5}
    k_factor: 0.21                   # 63300 / 45620 * 0.151

  W:
    <<: *matched
    events: {quick: 1500, standard: 7500}
    chunk_events: 1500
    madgraph: {<<: *boson, process: p p > w j}
    k_factor: 0.837                  # 195000 / 157000 * 0.674

  WZ:
    <<: *matched
    events: {quick: 1000, standard: 2000}
    chunk_events: 1000
    madgraph: {<<: *light, process: [p p > w z, p p > w z j]}
    shower: {settings: *z_to_bb}
    k_factor: 0.198                  # 51.82 / 26.7 * 0.674 * 0.151

  WH:
    <<: *matched
    events: {quick: 1000, standard: 1000}
    chunk_events: 1000
    madgraph: {<<: *light, process: [p p > w h, p p > w h j]}
    shower: {settings: *higgs_to_bb}
    k_factor: 0.482                  # 1.5 / 1.22 * 0.674 * 0.582

  ZH:
    <<: *matched
    events: {quick: 1000, standard: 1000}
    chunk_events: 1000
    madgraph: {<<: *light, process: [p p > z h, p p > z h j]}
    shower:
      settings: {<<: [*higgs_to_bb, *hadronic_z]}
    k_factor: 0.632                  # 0.98 / 0.631 * 0.699 * 0.582

selection:
  tagging:
    # The medium working point of DeepCSV: its curve for b jets, held constant above 1 TeV, and
    # its average for charm. The light-jet rate rises from 1.1% as in Delphes's CMS card.
    b: >-
      where(pt < 50, 0.194 + 0.0211*pt - 3.48e-4*pt**2 + 2.761e-6*pt**3 - 1.044e-8*pt**4 + 1.499e-11*pt**5,
      where(pt < 250, 0.557 + 3.417e-3*pt - 3.26e-5*pt**2 + 1.506e-7*pt**3 - 3.63e-10*pt**4 + 3.522e-13*pt**5,
      0.768 - 5.5e-4*min(pt, 1000) + 2.876e-7*min(pt, 1000)**2))
    c: 0.12
    light: 0.01 + 3.8e-5*min(pt, 1000)
    where: pt > 28 and abs(eta) < 2.5        # Below the jets' threshold, for the jet energy scale.
    copies_from: [2, 3, 4, 5]
    thin_below: [0.5, 0.2, 0.05, 0.005, 0.001]
    signal_copies: 2
  objects:
    leptons: {from: [electrons, muons]}
    jets: {from: jets, where: pt > 30 and abs(eta) < 5}
    bjets: {from: jets, where: btag}
    fatjets: {from: fatjets, fields: {girth: 1.2 * tau1}, where: pt > 200}
  define:
    heavy: fatjets[mass > 250][0]            # The Phi candidate.
  cuts:
    - {name: "C1: no lepton, HT > 1 TeV", require: count(leptons) == 0 and ht > 1000}
    - {name: "C2: three jets, two above 100 GeV", require: "count(jets) >= 3 and jets[1].pt > 100"}
    - {name: "C3: two b jets", require: count(bjets) >= 2}
    - {name: "C4: a fat jet with a mass above 250 GeV", require: exists(heavy)}
    - {name: "C5: two b jets away from it", require: "count(delta_r(bjets, heavy) >= 1.2) >= 2"}
  observables:
    ht: {value: sum(jets.pt), label: $H_T$, unit: GeV}
    missing_pt: {value: met.pt, label: '$p_T^\mathrm{miss}$', unit: GeV}
    n_jets: {value: count(jets), label: jets}
    n_bjets: {value: count(bjets), label: b jets}
    n_fatjets: {value: count(fatjets), label: fat jets}
    jet1_pt: {value: "jets[0].pt", label: $p_T(j_1)$, unit: GeV}
    jet2_pt: {value: "jets[1].pt", label: $p_T(j_2)$, unit: GeV}
    jet3_pt: {value: "jets[2].pt", label: $p_T(j_3)$, unit: GeV}
    jet4_pt: {value: "default(jets[3].pt, 0)", label: $p_T(j_4)$, unit: GeV}
    jet5_pt: {value: "default(jets[4].pt, 0)", label: $p_T(j_5)$, unit: GeV}
    jet6_pt: {value: "default(jets[5].pt, 0)", label: $p_T(j_6)$, unit: GeV}
    b1_pt: {value: "bjets[0].pt", label: $p_T(b_1)$, unit: GeV}
    b2_pt: {value: "bjets[1].pt", label: $p_T(b_2)$, unit: GeV}
    b_ht: {value: sum(bjets.pt), label: $H_T$ of b jets, unit: GeV}
    m_bb: {value: "(bjets[0] + bjets[1]).mass", label: "$m(b_1 b_2)$", unit: GeV}
    m_jets: {value: sum(jets).mass, label: mass of all jets, unit: GeV}
    centrality: {value: ht / sum(jets.energy), label: centrality}
    summed_fat_mass: {value: sum(fatjets.mass), label: summed mass of fat jets, unit: GeV}
    heavy_mass: {value: heavy.mass, label: $m(J)$, unit: GeV}
    heavy_pt: {value: heavy.pt, label: $p_T(J)$, unit: GeV}
    heavy_tau21: {value: heavy.tau2 / heavy.tau1, label: '$\tau_{21}(J)$'}
    second_fat_mass: {value: "default(sort(fatjets, -mass)[1].mass, 0)", label: second largest fat-jet mass, unit: GeV}
    # Of the five hardest jets: the heaviest pair that is close enough to come from one Phi.
    close_pair_mass: {value: "default(max(pairs(jets[:5])[delta_r(first, second) < 1.5].mass), 0)",
                      label: largest mass of a close jet pair, unit: GeV}
    mean_ptd: {value: "mean(jets[:4].ptd)", label: mean $p_TD$ of four jets}

networks:
  gnn:  # Section IV of the paper: pre-trained on the whole grid, then fine-tuned at each point.
    <<: &network
      graph: graph.py:event_graph
      graph_options: {neighbours: 4}
      layer: gatv2
      convolutions: [32, 32, 32, 32, 32]
      residual: true
      hidden: [128, 128, 64, 64]
      batch_norm: true
      dropout: 0.5
      training: {learning_rate: 0.005, weight_decay: 0.0001, annealing: true, plateau: null, epochs: 5, most_steps: 150}
    fine_tuning: {steps: 100, learning_rate: 0.003}
    tune:                                    # For: lhcreach tune vlq gnn
      training.learning_rate: {low: 0.0005, high: 0.02, log: true}
      training.weight_decay: {low: 0.00001, high: 0.1, log: true}
      training.batch: [128, 256, 512]
      graph_options.neighbours: {low: 2, high: 8}
      dropout: {low: 0.0, high: 0.5}
      hidden: [[64, 64, 32, 32], [128, 128, 64, 64]]
  # The paper's two comparisons.
  gcn: {<<: *network, layer: gcn}
  sage: {<<: *network, layer: sage}
  plain: {<<: *network, loss: plain}
  optimal:  # The same graph and layers, which here learn the likelihood ratio.
    graph: graph.py:event_graph
    objects: {}
    layer: gatv2
    convolutions: [32, 32, 32, 32, 32]
    residual: true
    hidden: [96, 96]
    training: {learning_rate: 0.005, weight_decay: 0.1, epochs: 5, most_steps: 150}

methods:
  gnn-pretrained:
    cut: {on: gnn_signal}
  gnn-cut:
    cut: {on: gnn_at_point}
  # Beyond the paper: boosted trees on the observables, and the learnt likelihood ratio.
  bdt: {learned: bdt}
  optimal: {learned: optimal}

scenarios:
  default:
    normalisation: {BB: 0.1, multijet: 0.5, tt: 0.2, ttH: 0.2, ttZ: 0.2, ttW: 0.2, tb: 0.2, Z: 0.2, W: 0.2,
                    WZ: 0.2, WH: 0.2, ZH: 0.2}
    uncorrelated: 0.1
    jet_energy_scale: 0.02
    b_tagging: 0.03
    most_bins: 12
    most_joint_bins: 12
    fewest_effective_events: 10
  paper:                                     # One bin without uncertainties, and no multijets.
    without: multijet
    normalisation: 0
    uncorrelated: 0
    jet_energy_scale: 0
    b_tagging: 0
    scale_and_pdf: false
    simulation_statistics: false
    thresholds: tuned
    learned: cut
    exclusion_cl: 0.9545                     # Z_E = 2.
    most_bins: 1
    most_joint_bins: 1
    fewest_effective_events: 10

# The figures of the paper. They need the methods and the scenario "paper" above; remove this line if you change those.
report: lhcreach.studies.vlq.report:sections
