PYTHON ?= python3
BIN := .venv/bin
QUICK := pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: setup demo test test-lowest test-system lint

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

.venv-lowest/installed: pyproject.toml constraints.txt tests/lowest_versions.py
	$(PYTHON) -m venv --clear $(@D)
	$(PYTHON) tests/lowest_versions.py >$(@D)/constraints.txt
	$(@D)/bin/pip install --quiet --constraint $(@D)/constraints.txt --editable '.[test]'
	touch $@

demo: .venv/installed
	$(BIN)/neat-cluster inspect examples/watch-raw
	$(BIN)/neat-cluster train 'examples/watch-raw/{subject}/{label}_*.csv' \
		--set data.windows.size=2s --set data.windows.stride=0.5s \
		--set evolution.seconds=10 --out runs/demo-$$(date +%Y%m%d-%H%M%S)

test: .venv/installed-dev
	$(BIN)/$(QUICK)

# With a kernel cache of its own, since two versions of Numba would replace each other's files.
test-lowest: .venv-lowest/installed
	NUMBA_CACHE_DIR=$(abspath $(<D))/kernels $(<D)/bin/$(QUICK)

test-system: .venv/installed-dev
	$(BIN)/pytest -m system

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
