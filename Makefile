PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
NATIVE := $(shell find csrc -name '*.cpp' -o -name '*.h')
FORMATTED_BY_CLANG := $(NATIVE) $(shell find kernels examples tests -name '*.cu' -o -name '*.cuh' -o -name '*.cpp' -o -name '*.h')

.PHONY: build demo test test-deep test-sanitized lint format generate clean

# Installs the checkout into the virtual environment, which also compiles the extension.
$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ $(VENV)/.built

$(VENV)/.built: $(NATIVE) setup.py | $(VENV)/.installed
	[ -z "$$(find $^ -newer $@)" ] || $(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

build: $(VENV)/.built

demo: build
	$(BIN)/python examples/demo.py

test: build
	$(BIN)/pytest --quiet --numprocesses auto

test-deep: build
	OPGRAPH_EXAMPLES=400 $(BIN)/pytest --quiet --numprocesses auto tests/ops tests/random_graphs tests/shapes

test-sanitized: $(VENV)/.installed
	PYTHON=$(BIN)/python tests/cpu/sanitize.sh

lint: build
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(FORMATTED_BY_CLANG)
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m opgraph.registry.generate --check

format: build
	$(BIN)/ruff check --quiet --fix-only .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(FORMATTED_BY_CLANG)

generate: build
	$(BIN)/python -m opgraph.registry.generate

clean:
	rm -rf $(VENV) build dist src/*.egg-info src/opgraph/_libs src/opgraph/_native*.so
