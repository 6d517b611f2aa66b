# The test tools, which `make test` adds to the environment of environment.yml.
name: k2n
channels:
  - conda-forge
  - nodefaults
dependencies:
  - actionlint=1.7.12
  - hypothesis=6.170.1
  - mypy=2.3.0
  - psutil=7.2.2
  - pytest=9.1.1
  - rebound=4.4.11
  - ruff=0.16.9
  - pip
  - pip:
      - import-linter==2.18
      - playwright==1.66.1
