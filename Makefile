PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-live lint bench docs

demo: .venv/.local  ## Summarise the example orders on the embedded model
	$(BIN)/ditto run examples/orders/summary.yaml

test: .venv/.dev  ## No model and no network
	$(BIN)/pytest -q -n auto -m "not live"

test-live: .venv/.dev .venv/.local .tools/.ready  ## Real models and servers, all on this machine
	PATH="$$PATH:$(CURDIR)/.tools/main/bin:$(CURDIR)/.tools/ollama/bin" $(BIN)/pytest -q -m live

lint: .venv/.dev .venv/.local
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev
	PATH="$$PATH:$(CURDIR)/.tools/main/bin" $(BIN)/python -m benchmarks

docs: .venv/.dev  ## Write the key reference from the schemas
	$(BIN)/python docs/write_reference.py

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "ditto needs Python 3.11 or later")'
	$(PYTHON) -m venv --clear .venv

.venv/.dev .venv/.local: .venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q --disable-pip-version-check -e '.[$*]'
	touch $@

# Ollama crashes if it finds llama.cpp's libraries beside its own.
.tools/.ready: Makefile
	micromamba create -y -q -p $(CURDIR)/.tools/main -c conda-forge 'llama.cpp=*=cpu*' actionlint temporalio-cli
	micromamba create -y -q -p $(CURDIR)/.tools/ollama -c conda-forge 'ollama=*=cpu*'
	touch $@
