# Each target sets up whatever it needs. docs/development.md describes them.

PYTHON ?= python3
# More than the cores, because lab tests spend most of their time waiting.
WORKERS ?= 6

BIN := .venv/bin
SET_UP := @"$(PYTHON)" -m tools
# Some rules fire only on the lab, which needs Linux.
EVERY_RULE := $(if $(filter Linux,$(shell uname)),--every-rule)
PARALLEL_TESTS := $(BIN)/pytest --numprocesses $(WORKERS) --dist loadgroup --durations 10 $(EVERY_RULE)
BENCHMARKS ?= $(filter-out __init__ measure stand_in,$(basename $(notdir $(wildcard benchmarks/*.py))))

.PHONY: lab synth test test-all test-guests quick demo bench setup lint docs lock

synth:
	$(SET_UP) programs
	.tools/bin/cdktf synth
	$(BIN)/hostspread check cdktf.out --brief --inventory examples/inventory.yaml

test: setup lint
	$(PARALLEL_TESTS) -m "not long"

test-all: setup lint
	$(SET_UP) promtool otf cdktn
	$(PARALLEL_TESTS)
	PYTHONPATH="$(CURDIR)/tests/support/as_cdktn" $(PARALLEL_TESTS) -m "not long"

test-guests: setup
	$(SET_UP) guests
	$(BIN)/pytest --durations 10 tests/guests

quick: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m "not lab and not slow and not long"

demo: setup
	@$(BIN)/python -m examples.demo

lab: setup
	@$(BIN)/python -m tests.lab up

bench: setup
	@for topic in $(BENCHMARKS); do echo "## $$topic"; echo; $(BIN)/python -m benchmarks.$$topic || exit; done

setup:
	$(SET_UP) programs ssh providers lab

lint:
	$(SET_UP) programs
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

docs:
	$(SET_UP) programs
	$(BIN)/python -m tools.reference

lock:
	$(SET_UP) programs
	$(BIN)/pipenv lock
