# Each target makes the virtual environment first. Another Python: make test PYTHON=python3.13
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
# An environment keeps the Python that it was made with, until another is named.
PYTHON ?= $(if $(wildcard $(BIN)/python*),$(BIN)/python,python3)
PINS ?= constraints.txt
PYTEST := $(BIN)/python -m pytest -q -n 2 --dist loadgroup --no-loadscope-reorder
DEMO_RUN := runs/demo-$(shell $(PYTHON) -c "import time; print(time.strftime('%Y%m%d-%H%M%S'))")

.PHONY: demo docs install lint test test-bounds test-installs test-integrations test-page test-quick

demo: install
	$(BIN)/spite train ppo-moves --out $(DEMO_RUN)
	$(BIN)/spite eval $(DEMO_RUN) --games 4000 --seed 1
	$(BIN)/spite watch $(DEMO_RUN) greedy --last 3

install:
	@$(PYTHON) .ci/install.py $(VENV) $(PINS)

test: install
	$(PYTEST)

test-quick: install
	$(PYTEST) -m "not slow"

# Compiled code checks no bounds unless asked, so this runs the tests that feed it bad input again.
# Those of the compiler's cache and of playing strength are slow, and feed it nothing new.
BOUNDS_TESTS := tests/env tests/agents/planning tests/agents/evaluation/test_evaluation.py \
	tests/agents/analysis/test_review.py tests/agents/analysis/test_annotation.py \
	tests/agents/evaluation/test_storage.py tests/agents/test_loading.py \
	tests/agents/evaluation/test_demonstrations.py tests/agents/models/test_features.py \
	tests/agents/models/test_compiled_agent.py tests/train/algorithms/test_compiled_scorer.py
test-bounds: install
	NUMBA_BOUNDSCHECK=1 $(PYTEST) $(BOUNDS_TESTS) \
		-k "not (test_compiling or test_each_rung_beats or test_training_beats) or checks_bounds_when_asked"

# Needs `chromium` on the PATH, or CHROMIUM set to a Chromium or a Chrome.
test-page: install
	$(BIN)/python -m pytest -q -n 2 tests/page

test-installs: install
	$(BIN)/python tests/check_installs.py $(OTHER_PYTHONS)

test-integrations: install
	$(BIN)/python -m tox

docs: install
	$(BIN)/mkdocs build --strict

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
