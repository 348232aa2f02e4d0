PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: setup demo test test-system lint

setup: .venv/installed

.venv/installed: .python-version pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: .venv/installed
	$(BIN)/neat-cluster inspect examples/watch-raw
	$(BIN)/neat-cluster train 'examples/watch-raw/{subject}/{label}_*.csv' \
		--set data.windows.size=2s --set data.windows.stride=0.5s \
		--set evolution.seconds=10 --out runs/demo-$$(date +%Y%m%d-%H%M%S)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-system: .venv/installed-dev
	$(BIN)/pytest -m system

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
