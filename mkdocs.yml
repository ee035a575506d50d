site_name: fewbox
site_description: Few-shot 3D object detection in point clouds
use_directory_urls: false  # so that the site opens from the disk

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer]

nav:
  - index.md
  - Tutorial: tutorial.md
  - How-to:
      - Teaching: teaching.md
      - Studio: studio.md
      - On a robot: robots.md
      - Surveys: surveys.md
      - Training: training.md
      - Contributing: contributing.md
  - Reference:
      - Formats and commands: formats.md
      - Axes, units and large scans: frames.md
      - Python API: api.md
      - API reference: reference.md
      - Simulator: simulator.md
      - Model card: model-card.md
      - Speed: speed.md
      - Architecture: architecture.md
      - Glossary: glossary.md
  - Research:
      - Methods: methods.md
      - Comparison methods: comparisons.md
      - Benchmarks: benchmarks.md

not_in_nav: /notice.md
exclude_docs: /site_hooks.py
hooks: [docs/site_hooks.py]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: google
            extensions: [docs/site_hooks.py]
            heading_level: 3
            members_order: source
            filters: ["!^_"]
            separate_signature: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
