# Jupyter Book's settings. `k2n build` applies them to the executed chapters in _build/myst.
title: From Kepler to Newton
author: The k2n contributors
logo: _static/logo.svg
exclude_patterns: [extra]

execute:
  execute_notebooks: "off" # papermill has run them

# Give the address, here or in K2N_REPOSITORY, and every page gains Binder and Colab buttons.
repository:
  url: ""
  branch: main

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

html:
  favicon: _static/logo.svg

latex:
  use_jupyterbook_latex: false

sphinx:
  config:
    # Jupyter Book's own list, less those that reach for the network.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx_book_theme
      - sphinx_comments # idle, but Jupyter Book sets its options
      - sphinx_copybutton
      - sphinx_design
      - sphinx_exercise
      - sphinx_external_toc
      - sphinxcontrib.bibtex
      - sphinx-mathjax-offline
    language: en
    project: From Kepler to Newton
    bibtex_bibfiles: [references.bib]
    bibtex_default_style: plain
    bibtex_cite_id: "{key}"
    myst_heading_anchors: 3
    myst_url_schemes:
      http:
      https:
      cite: { url: "references.html#{{path}}", classes: [citation-link] }
    nb_merge_streams: true
    numfig_format: { figure: "Figure %s", table: "Table %s" }
    html_copy_source: false
    html_extra_path: [extra]
    html_context: { default_mode: auto }
    html_theme_options:
      logo: { text: From Kepler to Newton, alt_text: "An ellipse round the Sun, with two equal areas" }
      home_page_in_toc: false
      toc_title: On this page
      search_bar_text: Search the book
      use_download_button: false
      use_fullscreen_button: false
      footer_content_items: [extra-footer.html]
      extra_footer: >-
        Every number and figure on this page was computed by the run that built it.
        Text and code: MIT licence, the k2n contributors.
      pygments_light_style: a11y-high-contrast-light
      pygments_dark_style: github-dark
