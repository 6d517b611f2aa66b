name: Book

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    name: Tests, and the book with PySR
    runs-on: ubuntu-latest
    timeout-minutes: 240
    env:
      K2N_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
      SWEEP: ${{ github.event_name == 'schedule' && 'large' || 'small' }}
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: bash .ci/run -p "sweep=$SWEEP"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html
      - uses: actions/upload-artifact@v7
        with:
          name: notebooks
          path: _build/html/notebooks

  publish:
    name: GitHub Pages
    if: github.ref == 'refs/heads/main' && github.event_name != 'pull_request'
    needs: build
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      contents: write
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v7
        with:
          name: notebooks
          path: _build/notebooks
      # Colab opens notebooks only from GitHub, and these copies begin by installing k2n.
      - name: Push the notebooks for Colab
        run: pipx run ghp-import --branch notebooks --no-history --push _build/notebooks
