PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint browser postgresql benchmark pins

run: .venv/.installed
	$(BIN)/liftboard $(ARGS)

# The browser's tests run alone, since some make the CPU busy on purpose.
test: .venv/.installed-dev browser postgresql
ifdef ARGS
	$(BIN)/python -m pytest $(ARGS)
else
	$(BIN)/python -m pytest -n 2 --dist loadfile --ignore tests/browser
	$(BIN)/python -m pytest tests/browser
endif

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

ROOT_ON_DEBIAN := [ "$$(id -u)" = 0 ] && grep -qsx ID=debian /etc/os-release
APT_INSTALL := apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y

browser: .venv/.installed-dev
	@if command -v chromium >/dev/null; then :; \
	elif $(ROOT_ON_DEBIAN); then $(APT_INSTALL) chromium; \
	else $(BIN)/playwright install chromium; fi

# The segments' SQL is tested on a real server, which the tests start for themselves.
postgresql:
	@if command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1; then :; \
	elif $(ROOT_ON_DEBIAN); then $(APT_INSTALL) postgresql; \
	else echo "The tests of SQL need PostgreSQL: install it, and put initdb on the PATH."; fi

benchmark: .venv/.installed-dev .peers/.installed
	$(BIN)/python -m benchmarks $(ARGS)

# The peers get an environment of their own, so that their pins never meet ours.
.peers/.installed: benchmarks/peer-requirements.txt
	$(PYTHON) -m venv .peers
	.peers/bin/python -m pip install -r $<
	touch $@

# After a change to the dependencies in pyproject.toml. Needs uv.
COMPILE := uv pip compile pyproject.toml --universal --python-version 3.11 --no-header --no-annotate -q
pins:
	$(COMPILE) -o requirements.txt
	$(COMPILE) --all-extras --group dev -c requirements.txt -o requirements-dev.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Liftboard needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.installed: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -r requirements.txt
	$(BIN)/python -m pip install --no-deps -e .
	touch $@

.venv/.installed-dev: requirements-dev.txt .venv/.installed
	$(BIN)/python -m pip install -r requirements-dev.txt
	touch $@
