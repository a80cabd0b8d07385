# Each target sets up whatever it needs. docs/development.md describes them.

PYTHON ?= python3
# More than the cores, because lab tests spend most of their time waiting.
WORKERS ?= 6

BIN := .venv/bin
SET_UP := @"$(PYTHON)" -m tools
BENCHMARKS ?= $(filter-out __init__ measure,$(basename $(notdir $(wildcard benchmarks/*.py))))

.PHONY: synth test quick demo bench setup lint lock

synth:
	$(SET_UP) programs
	.tools/bin/cdktf synth
	$(BIN)/hostspread check cdktf.out --inventory examples/inventory.yaml

test: setup lint
	$(BIN)/pytest --numprocesses $(WORKERS) --dist loadgroup --durations 10

quick: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m "not lab and not slow"

demo: setup
	@$(BIN)/python -m examples.demo

bench: setup
	@for topic in $(BENCHMARKS); do echo "## $$topic"; echo; $(BIN)/python -m benchmarks.$$topic || exit; done

setup:
	$(SET_UP) programs providers lab

lint:
	$(SET_UP) programs
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

lock:
	$(SET_UP) programs
	$(BIN)/pipenv lock
