site_name: bipartite_rec
site_description: Projections, communities, recommendations and pictures for user-item graphs, on NetworkX
# Plain .html files, so that the built manual also opens from a folder.
use_directory_urls: false
exclude_docs: "*.py"

theme:
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer]

extra_css: [style.css]

nav:
  - Start: index.md
  - Gallery: gallery.md
  # docs/make_site.py writes these pages from the notebooks.
  - Course:
      - 1. A tour: course/1-tour.md
      - 2. Projections and backbones: course/2-projections-and-backbones.md
      - 3. Communities and RACD: course/3-communities-and-racd.md
      - 4. The NBI paper: course/4-zhou-et-al.md
      - 5. Your own data: course/5-your-own-data.md
      - 6. Measures and bridges: course/6-measures-and-bridges.md
      - 7. Nightly lists: course/7-nightly-lists.md
  - Guide:
      - Loading data: data.md
      - Projections: projections.md
      - Similar items and users: similarity.md
      - Backbones: backbones.md
      - Communities: communities.md
      - Measures: measures.md
      - Recommenders: recommenders.md
      - Choosing a model: choosing-a-model.md
      - GraphFilter and Forecast: fitted-models.md
      - Evaluation: evaluation.md
      - Pictures: pictures.md
      - Explorer and report: explorer.md
      - Large data: scale.md
  - Reference:
      - Command line: command-line.md
      - API: api.md
      - File formats: formats.md
      - Saved files: saved-files.md
      - From other libraries: from-other-libraries.md
      - Limits: limits.md
      - Benchmarks: benchmarks.md
      - Map of the code: code-map.md

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            # Types come from the annotations; a Returns or Attributes entry needs no second one.
            docstring_options: {warn_missing_types: false}
            filters: ["!^_"]
            inherited_members: true
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false
