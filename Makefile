# Each target makes the virtual environment first. Another Python: make test PYTHON=python3.13
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := $(VENV)/installed
DEMO_RUN := runs/demo-$(shell $(PYTHON) -c "import time; print(time.strftime('%Y%m%d-%H%M%S'))")

.PHONY: demo install test test-bounds test-installs test-integrations lint

demo: $(INSTALLED)
	$(BIN)/spite train ppo --out $(DEMO_RUN)
	$(BIN)/spite eval $(DEMO_RUN) --games 4000 --seed 1
	$(BIN)/spite watch $(DEMO_RUN) greedy --last 3

install: $(INSTALLED)

test: $(INSTALLED)
	$(BIN)/python -m pytest -q -n 2 --dist loadfile

# Compiled code checks no bounds unless asked, so this runs the tests that feed it bad input again.
test-bounds: $(INSTALLED)
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest -q -n 2 --dist loadfile tests/env tests/agents tests/ladder

test-installs: $(INSTALLED)
	$(BIN)/python tests/check_installs.py $(OTHER_PYTHONS)

test-integrations: $(INSTALLED)
	$(BIN)/python -m tox

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[train,dev]"
	touch $@
