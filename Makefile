# Every target sets up what it needs. `make help` lists them; docs/building.md has the details.

# conda-forge's Julia, and so PySR with no download at run time, is used on 64-bit Intel Linux.
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
HAS_JULIA := $(filter Linux-x86_64,$(shell uname -s)-$(shell uname -m))
K2N_ENV ?= $(if $(and $(CONDA),$(HAS_JULIA)),conda,venv)
PYTHON ?= python3

ifeq ($(K2N_ENV),conda)
  ENGINE ?= pysr
  RUN := "$(CONDA)" run $(if $(filter conda conda.exe,$(notdir $(CONDA))),--no-capture-output) \
    --prefix "$(CURDIR)/.env-conda"
else ifeq ($(K2N_ENV),venv)
  ENGINE ?= exhaustive
  RUN := PATH="$(CURDIR)/.env-venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin):$$PATH"
else
  $(error K2N_ENV is conda or venv, not "$(K2N_ENV)")
endif

# A folder that holds the S2 observations, which then need no download.
K2N_DATA ?= $(abspath $(wildcard ../shared/observations/s2))
ifneq ($(K2N_DATA),)
  export K2N_DATA
endif

PINNED_INSTALL := $(RUN) python -m pip install --quiet --constraint constraints.txt
YES := CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true

.PHONY: book pdf test lint check-site lab bench notebooks env dev-env which-env help
.NOTPARALLEL:

book: env ## Run every chapter and render _build/html; ARGS goes to `k2n build`
	$(RUN) k2n build --engine $(ENGINE) $(ARGS)

pdf: book .env-$(K2N_ENV)/with-pdf ## Build the book, then print it as one PDF with Chromium
	$(RUN) python -m k2n.publish.pdf

test: lint ## Lint, types, import rules and tests; ARGS goes to pytest
	$(RUN) pytest $(ARGS)

lint: dev-env ## Only lint, types, import rules and the workflows
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports --no-logo
ifeq ($(K2N_ENV),conda)
	$(RUN) actionlint .github/workflows/*.yml
endif

check-site: dev-env ## Check the built book in headless Chromium
	$(RUN) pytest -m site tests/publish $(ARGS)

lab: env ## Open the chapters in JupyterLab
	$(RUN) jupyter lab book/index.ipynb $(ARGS)

bench: dev-env ## Time each step against its baseline
	$(RUN) python -m benchmarks $(ARGS)

notebooks: env ## Write each chapter's output-free notebook from its script
	$(RUN) python -m k2n.publish.sources

env: which-env .env-$(K2N_ENV)/installed ## Only set up the environment for the book
	$(RUN) python -m k2n.data.s2

dev-env: env .env-$(K2N_ENV)/with-dev ## Also install the test tools

which-env:
	@echo "Using the $(K2N_ENV) environment in .env-$(K2N_ENV), with the $(ENGINE) engine." \
	  "K2N_ENV=conda or K2N_ENV=venv chooses."

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-12s%s\n", $$1, $$2 }' Makefile

.env-conda/created: environment.yml
	$(if $(CONDA),,$(error K2N_ENV=conda needs micromamba, mamba or conda on the PATH))
	rm -rf .env-conda
	$(YES) "$(CONDA)" env create --quiet --prefix "$(CURDIR)/.env-conda" --file environment.yml
	touch $@

.env-conda/installed: .env-conda/created pyproject.toml
	$(RUN) python -m pip install --quiet --no-deps --editable .
	@echo "Compiling PySR's Julia code, once. This takes a few minutes."
	$(RUN) python -m k2n.symbolic.warm_up
	touch $@

.env-conda/with-dev: .env-conda/created environment-dev.yml
	$(YES) "$(CONDA)" env update --quiet --prefix "$(CURDIR)/.env-conda" --file environment-dev.yml
	touch $@

.env-conda/with-pdf: .env-conda/with-dev
	touch $@

.env-venv/installed: constraints.txt pyproject.toml
	$(PYTHON) -c "import sys; sys.exit('k2n needs Python 3.11 or later: set PYTHON.' if sys.version_info < (3, 11) else 0)"
	$(PYTHON) -m venv .env-venv
	$(PINNED_INSTALL) --editable ".[book]"
	touch $@

.env-venv/with-%: .env-venv/installed
	$(PINNED_INSTALL) --editable ".[$*]"
	touch $@
