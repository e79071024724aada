PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-live lint bench docs chromium bubblewrap

demo: .venv/.local  ## Summarise the example orders on the embedded model
	$(BIN)/ditto run examples/orders/summary.yaml

test: .venv/.dev bubblewrap  ## No model and no network
	$(BIN)/pytest -q -n auto -m "not live"

test-live: .venv/.dev .venv/.local .tools/.ready .tools/node/.ready chromium bubblewrap  ## Real models and servers, all on this machine
	PATH="$$PATH:$(CURDIR)/.tools/main/bin:$(CURDIR)/.tools/ollama/bin:$(CURDIR)/.tools/node/node_modules/.bin" $(BIN)/pytest -q -m live

lint: .venv/.dev .venv/.local
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev .tools/.ready chromium bubblewrap $(foreach peer,langgraph crewai go-task promptfoo curator docetl,.tools/peers/$(peer)/.ready)
	PATH="$$PATH:$(CURDIR)/.tools/main/bin" $(BIN)/python -m benchmarks

# An environment for each peer, so that none pays for another's packages. Delete one to get the latest release.
.tools/peers/langgraph/.ready: PACKAGES := langgraph langgraph-checkpoint-sqlite langchain-openai
.tools/peers/crewai/.ready: PACKAGES := crewai
.tools/peers/curator/.ready: PACKAGES := bespokelabs-curator
.tools/peers/docetl/.ready: PACKAGES := docetl
.tools/peers/%/.ready: | $(BIN)/pip
	$(BIN)/python -m venv --clear $(@D)
	$(@D)/bin/pip install -q --disable-pip-version-check $(PACKAGES)
	touch $@

.tools/peers/go-task/.ready:
	micromamba create -y -q -p $(CURDIR)/$(@D) -c conda-forge go-task
	touch $@

.tools/peers/promptfoo/.ready:
	npm install --silent --no-audit --no-fund --prefix $(@D) promptfoo
	touch $@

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
	micromamba create -y -q -p $(CURDIR)/.tools/main -c conda-forge 'llama.cpp=*=cpu*' actionlint graphviz temporalio-cli
	micromamba create -y -q -p $(CURDIR)/.tools/ollama -c conda-forge 'ollama=*=cpu*'
	touch $@

.tools/node/.ready: Makefile
	npm install --prefix $(@D) --no-audit --no-fund --silent @openai/codex@0.177 @modelcontextprotocol/server-filesystem axe-core
	touch $@

# The sandbox's tests run under both bubblewrap and Landlock.
bubblewrap:
	@command -v bwrap >/dev/null || [ "$$(id -u)" = 0 ] || { echo "Install bubblewrap, and put it on PATH." >&2; exit 1; }
	@command -v bwrap >/dev/null || { apt-get update -qq && apt-get install -y -qq --no-install-recommends bubblewrap; }

# The web page's tests drive the browser that is on PATH. Only root can install Debian's.
chromium:
	@command -v chromium >/dev/null || [ "$$(id -u)" = 0 ] || { echo "Install chromium, and put it on PATH." >&2; exit 1; }
	@command -v chromium >/dev/null || { apt-get update -qq && \
		DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-inter; }
