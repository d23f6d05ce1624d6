# `mkdocs serve` shows the manual as a site. The navigation comes from docs/index.md.
site_name: spvnb
site_description: Study SPIR-V from Jupyter
strict: true
use_directory_urls: false # so that the built site also opens from a folder
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  icon:
    logo: material/vector-triangle
  features: [navigation.tabs, navigation.sections, navigation.footer, content.code.copy]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: black
      accent: blue
      toggle: { icon: material/weather-night, name: Dark theme }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: black
      accent: blue
      toggle: { icon: material/weather-sunny, name: Light theme }
extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

hooks:
  - scripts/site/reference.py
  - scripts/site/repository.py
  - scripts/site/navigation.py

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            # Many members are shared between classes or built from a table, and only exist once
            # the package is imported.
            force_inspection: true
            extensions: [scripts/site/shared_members.py]
            inherited_members: true
            show_bases: false
            show_source: false
            show_root_heading: true
            show_root_full_path: false
            show_symbol_type_heading: true
            show_labels: false
            separate_signature: true
            show_attribute_values: false
            docstring_section_style: list
