PYTHON ?= python3
UV := $(shell command -v uv || echo .bootstrap/bin/uv)
BIN := .venv/bin

.PHONY: demo app test test-slow lint lint-python lint-sql setup

demo: setup
	$(BIN)/opihouse demo

app: setup
	test -f demo_study/warehouse.duckdb || $(BIN)/opihouse demo
	$(BIN)/opihouse app demo_study

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-slow: setup
	$(BIN)/pytest -m slow --numprocesses 2 --dist loadfile

lint: setup
	$(MAKE) --jobs 2 lint-python lint-sql

lint-python:
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

lint-sql:
	$(BIN)/sqlfluff lint models --processes 2

setup: $(UV)
	$(UV) sync --frozen --extra multimodal --extra cluster --extra ros --compile-bytecode

.bootstrap/bin/uv:
	$(PYTHON) -m venv .bootstrap
	.bootstrap/bin/python -m pip install --quiet uv
