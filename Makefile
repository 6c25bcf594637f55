# Each target makes the virtual environment first. Another Python: make test PYTHON=python3.13
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
# An environment keeps the Python that it was made with, until another is named.
PYTHON ?= $(if $(wildcard $(BIN)/python*),$(BIN)/python,python3)
PINS ?= constraints.txt
DEMO_RUN := runs/demo-$(shell $(PYTHON) -c "import time; print(time.strftime('%Y%m%d-%H%M%S'))")

.PHONY: demo install test test-bounds test-installs test-integrations lint

demo: install
	$(BIN)/spite train ppo --out $(DEMO_RUN)
	$(BIN)/spite eval $(DEMO_RUN) --games 4000 --seed 1
	$(BIN)/spite watch $(DEMO_RUN) greedy --last 3

install:
	@$(PYTHON) .ci/install.py $(VENV) $(PINS)

test: install
	$(BIN)/python -m pytest -q -n 2 --dist loadfile

# Compiled code checks no bounds unless asked, so this runs the tests that feed it bad input again.
test-bounds: install
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest -q -n 2 --dist loadfile tests/env tests/agents/evaluation \
		tests/agents/planning tests/agents/test_loading.py tests/agents/ppo/test_features.py

test-installs: install
	$(BIN)/python tests/check_installs.py $(OTHER_PYTHONS)

test-integrations: install
	$(BIN)/python -m tox

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
