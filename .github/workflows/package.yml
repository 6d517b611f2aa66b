name: Package

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "47 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu # spares Linux the CUDA libraries

jobs:
  wheel:
    name: ${{ matrix.os }}, Python ${{ matrix.python }}, NumPy ${{ matrix.numpy }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.11", numpy: "1.26" }
          - { os: ubuntu-latest, python: "3.12", numpy: "2" }
          - { os: ubuntu-latest, python: "3.13", numpy: "2" }
          - { os: macos-latest, python: "3.12", numpy: "1.26" }
          - { os: macos-latest, python: "3.13", numpy: "2" }
          - { os: windows-latest, python: "3.11", numpy: "1.26" }
          - { os: windows-latest, python: "3.13", numpy: "2" }
    env:
      NUMPY: numpy==${{ matrix.numpy }}.*
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install the wheel, with no extras
        run: |
          python -m pip wheel --no-deps --wheel-dir dist .
          python -m pip install "$NUMPY" dist/*.whl
      - name: Discover the law in an empty folder
        working-directory: ${{ runner.temp }}
        run: k2n discover --out found
      - name: Test
        run: |
          python -m pip install "$NUMPY" ".[dev]"
          pytest

  lowest:
    name: The lowest declared versions
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pipx run uv pip install --system --resolution lowest-direct --editable ".[dev]"
      - run: pytest
      - run: k2n build

  venv:
    name: The README's commands without conda, on ${{ matrix.os }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-latest, python: "3.12" }
          - { os: ubuntu-22.04, python: "3.11.0" } # a pin may want a later patch release
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: make book K2N_ENV=venv
      - run: make test K2N_ENV=venv

  pysr:
    name: PyPI's current PySR
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install ".[dev,pysr]"
      - run: python -m k2n.symbolic.warm_up
      - run: pytest tests/symbolic
      - run: k2n discover --engine pysr --out found
