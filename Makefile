PYTHON ?= python3
BIN := .venv/bin
# The checks load the settings, which would otherwise write a key into the user's state folder.
SCRATCH := CONNECTOR_DATA_DIR=.venv/scratch
# Without cached bytecode, each process that a test starts would compile the connector again.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

.PHONY: demo test test-slow lint bench soak lock

demo: .venv/run
	$(BIN)/python manage.py demo

test: .venv/dev
	$(PYTEST) -m 'not slow' $(ARGS)

test-slow: .venv/dev
	$(PYTEST) -m slow $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(SCRATCH) $(BIN)/mypy
	$(BIN)/lint-imports
	$(SCRATCH) $(BIN)/python manage.py makemigrations --check --dry-run

bench: .venv/dev
	$(BIN)/python -m benchmarks $(ARGS)

soak: .venv/dev
	$(BIN)/python -m tests.soak $(ARGS)

# Needs uv. Pass ARGS=--upgrade to move the pins.
lock: COMPILE = uv pip compile pyproject.toml -q --universal --python-version 3.11 --no-header --no-annotate
lock:
	$(COMPILE) --extra dev -o requirements/dev.txt $(ARGS)
	$(COMPILE) -c requirements/dev.txt -o requirements/run.txt

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/run .venv/dev: .venv/%: requirements/%.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --requirement $<
	touch $@
