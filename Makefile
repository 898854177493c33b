PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
# Further flags for `heurlib run`, such as: make run ARGS="--profile cpu"
ARGS ?=
# Where a build of torch for your GPU comes from, if not the default: make models TORCH_INDEX=URL
TORCH_INDEX ?=
NEEDS := $(if $(findstring cpu,$(ARGS))$(findstring gpu,$(ARGS)),.venv/.models,.venv/.base)

.PHONY: run fetch check lab collect models torch test test-all lint publish

run: $(NEEDS)
	@$(BIN)/heurlib run $(ARGS)

fetch: $(NEEDS)
	@$(BIN)/heurlib fetch $(ARGS)

check: .venv/.models
	@$(BIN)/heurlib check $(ARGS)

lab: .venv/.base
	$(BIN)/jupyter lab notebooks/00_overview.ipynb --ServerApp.root_dir=.

collect: | $(BIN)/pip
	$(INSTALL) --editable '.[collect]'

models: $(if $(TORCH_INDEX),torch) .venv/.models

torch: | $(BIN)/pip
	$(BIN)/pip uninstall --quiet --yes torch
	$(INSTALL) torch --index-url $(TORCH_INDEX)

test: .venv/.dev .venv/.models
	$(PYTEST) -m "not slow"

test-all: .venv/.dev .venv/.models
	$(PYTEST)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy heurlib

publish: .venv/.models
	$(BIN)/heurlib run --study paper --profile cpu
	$(BIN)/heurlib run --study paper --sweep min_examples 5,10 --sweep seed 0,1,2 --sweep percentile 10,25,33
	$(BIN)/python -m heurlib.runs.publish reports/paper-cpu reports/paper reports/paper-quick-sweep

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "heurlib needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/pip
	@echo "Installing heurlib into .venv; this takes a minute or two, once."
	$(INSTALL) --editable .
	@touch $@

.venv/.models: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing torch, transformers and fasttext into .venv; this takes a few minutes, once."
	$(INSTALL) --editable '.[transformers]'
	@if $(INSTALL) 'fasttext>=0.9.2'; then touch $@ .venv/.base; \
	else echo "fasttext needs a C++ compiler. Without it, pass -p vectors none or a .vec file."; fi

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/.base
