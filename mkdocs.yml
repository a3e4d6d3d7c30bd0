site_name: lhcreach
strict: true
use_directory_urls: false   # So that the pages open from disk too.
hooks: [docs/site/layout.py]
watch: [README.md, examples]
theme:
  name: readthedocs
  highlightjs: false        # It would be fetched from another host.
extra_css: [docs/site/style.css]
markdown_extensions:
  - codehilite: {noclasses: true, guess_lang: false}
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

# Paths start from the repository's root.
nav:
  - Home: README.md
  - Start:
      - Tutorial: docs/tutorial.md
      - Examples: examples/README.md
      - Running a study: docs/running.md
  - Your study:
      - Simulation: docs/simulation.md
      - Event files: docs/event-files.md
      - Selection: docs/selection.md
      - Methods and scenarios: docs/methods.md
      - Learnt methods: docs/optimal.md
      - Graph networks: docs/networks.md
      - Published distributions: docs/published.md
      - Clusters: docs/clusters.md
  - Built-in studies:
      - ttbb: docs/ttbb.md
      - ttbar: docs/ttbar.md
      - The top model: docs/top-model.md
      - vlq: docs/vlq.md
      - The vlq model: docs/vlq-model.md
  - Reference:
      - Study file: docs/study-file.md
      - Yields file: docs/yields-file.md
      - Python: docs/python.md
      - Statistics: docs/statistics.md
      - Performance: docs/performance.md
      - Architecture: docs/architecture.md
