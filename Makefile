PYTHON ?= python3
BIN := .venv/bin

.PHONY: test demo docs lint speed

test: lint
	$(BIN)/pytest -n 2

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

demo: .venv/ready
	$(BIN)/fewbox demo --out fewbox-demo

docs: .venv/ready
	$(BIN)/pip install -q -c constraints.txt -e '.[docs]'
	$(BIN)/mkdocs build --strict

speed: .venv/ready
	$(BIN)/pip install -q -c constraints.txt -e '.[rivals]'
	$(BIN)/python -m speed

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@
