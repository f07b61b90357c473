PYTHON ?= python3
BIN := .venv/bin
NBVAL := --nbval-lax --nbval-current-env --nbval-cell-timeout=120

.PHONY: run lab test lint bench

run: .venv/app-installed
	$(BIN)/srlab app $(ARGS)

lab: .venv/app-installed
	$(BIN)/srlab lab $(ARGS)

test: .venv/all-installed
	$(BIN)/pytest
	$(BIN)/pytest $(NBVAL) notebooks

lint: .venv/all-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/all-installed
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/app-installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable ".[notebooks,formats]"
	touch $@

.venv/all-installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable ".[all,lint]"
	touch $@ .venv/app-installed
