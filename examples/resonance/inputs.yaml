# Makes Delphes files for study.yaml, for want of your own:   lhcreach simulate inputs.yaml
format: 1
energy_gev: 13600
luminosity_fb: 300

search:
  scan: {mass: [3000, 4000, 5000, 6000, 7000]}

samples:
  zprime:
    signal: true
    events: 300
    keep_files: true
    pythia:
      settings:
        NewGaugeBoson:ffbar2gmZZprime: true
        Zprime:gmZmode: 3             # The Z' alone, without interference.
        32:m0: "{mass}"
        32:onMode: false
        32:onIfAny: 11
        PhaseSpace:mHatMin: 1000
        PartonLevel:MPI: false
  drell-yan:
    events: 2500
    keep_files: true
    pythia:
      settings:
        WeakSingleBoson:ffbar2ffbar(s:gmZ): true
        23:onMode: false
        23:onIfAny: 11
        PhaseSpace:mHatMin: 1200
        PhaseSpace:bias2Selection: true   # Weighted events fill the tail.
        PhaseSpace:bias2SelectionPow: 5
        PhaseSpace:bias2SelectionRef: 500
        PhaseSpace:pTHatMin: 200
        PartonLevel:MPI: false
