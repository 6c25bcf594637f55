site_name: spite-env
site_description: The card games Spite & Malice and Skip-Bo as a reinforcement-learning environment
use_directory_urls: false  # So that the pages also open from a folder, without a server.
strict: true

# This theme comes with MkDocs, fonts included, so the site loads nothing from the network.
theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 3
extra_css: [site.css]

nav:
  - Start: index.md
  - The game: [rules.md, playing.md]
  - Environments: [environments.md, encodings.md, libraries.md]
  - Training: [training.md, networks.md, runs.md, scaling.md]
  - Agents: [agents.md, own-agents.md, search.md, language-models.md, trust.md]
  - Measuring: [evaluation.md, debugging.md, review.md]
  - The project: [results.md, architecture.md, changelog.md]
  - Reference:
      - Overview: reference/index.md
      - reference/spite_env.md
      - reference/features.md
      - reference/text.md
      - reference/spite_agents.md
      - reference/networks.md
      - reference/spite_train.md
      - reference/config.md
      - reference/integrations.md
      - reference/spite_cli.md

hooks: [docs/hooks.py]
exclude_docs: |
  hooks.py
  __pycache__/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents, train, cli]
          options:
            preload_modules: [spite_env]  # The other packages pass on some of its names.
            docstring_style: google
            docstring_options: {returns_multiple_items: false}
            docstring_section_style: list
            filters: ["!^_"]
            inherited_members: true
            members_order: [__all__, source]
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_root_toc_entry: false
            show_root_full_path: true
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true
