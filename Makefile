# Each target sets up whatever it needs. docs/development.md describes them.

PYTHON ?= python3
# More than the cores, because lab tests spend most of their time waiting.
WORKERS ?= 6

BIN := .venv/bin
SET_UP := @"$(PYTHON)" -m tools
# Some rules fire only on the lab, which needs Linux.
EVERY_RULE := $(if $(filter Linux,$(shell uname)),--every-rule)
PARALLEL_TESTS := $(BIN)/pytest --numprocesses $(WORKERS) --dist loadgroup --durations 10
BENCHMARKS ?= $(filter-out __init__ measure stand_in,$(basename $(notdir $(wildcard benchmarks/*.py))))

# The tests that are marked `long`, in parts. The last one takes whatever no other names.
LONG_PARTS := simulation chaos roll gate check import upgrades remote others
TESTS_simulation := tests/roll/test_simulation.py
TESTS_chaos := tests/roll/test_chaos.py tests/roll/test_faults_lab.py
TESTS_roll := tests/roll tests/repair $(addprefix --ignore=,$(TESTS_simulation) $(TESTS_chaos))
TESTS_gate := tests/gate tests/guard
TESTS_check := tests/check
TESTS_import := tests/importing
TESTS_upgrades := tests/stacks/test_upgrades.py
TESTS_remote := tests/run_task
TESTS_others := $(addprefix --ignore=,tests/roll tests/repair $(foreach part,gate check import upgrades remote,$(TESTS_$(part))))
TOOLS_remote := otf
TOOLS_others := promtool cdktn minio
PARTS := $(LONG_PARTS) cdktn

.PHONY: $(PARTS:%=test-%) lab synth test test-all test-guests quick demo bench setup lint docs lock

synth:
	$(SET_UP) programs
	.tools/bin/cdktf synth
	$(BIN)/hostspread check cdktf.out --brief --inventory examples/inventory.yaml

test: setup lint
	$(PARALLEL_TESTS) $(EVERY_RULE) -m "not long"

test-all: test $(PARTS:%=test-%)

$(LONG_PARTS:%=test-%): test-%: setup
	$(if $(TOOLS_$*),$(SET_UP) $(TOOLS_$*))
	$(PARALLEL_TESTS) -m long $(TESTS_$*)

test-cdktn: setup
	$(SET_UP) cdktn
	PYTHONPATH="$(CURDIR)/tests/support/as_cdktn" $(PARALLEL_TESTS) -m "not long"
	PYTHONPATH="$(CURDIR)/tests/support/as_cdktn" $(PARALLEL_TESTS) -m long tests/provider/test_token_table.py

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
