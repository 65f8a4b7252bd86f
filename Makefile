PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint benchmark

demo: .venv/base-installed
	$(BIN)/pokegym run --agent random --agent oracle --env PokeGym-v0 --suite lite --out runs/demo

test: .venv/dev-installed
	$(BIN)/pytest

lint: .venv/dev-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/dev-installed
	$(BIN)/python benchmarks/steps.py
	$(BIN)/python benchmarks/footprint.py
	$(BIN)/python benchmarks/tasks.py

.venv/pip-installed:
	$(PYTHON) -m venv .venv
	$(INSTALL) --upgrade pip
	touch $@

.venv/base-installed: .venv/pip-installed pyproject.toml constraints.txt
	$(INSTALL) --editable .
	touch $@

.venv/dev-installed: .venv/pip-installed pyproject.toml constraints.txt
	$(INSTALL) --editable ".[dev]"
	touch $@
