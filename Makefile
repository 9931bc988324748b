PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# Outlines declares Python below 3.14, though it runs on it. uv reads no such upper bound; pip stops at it.
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --link-mode copy --constraint constraints.txt
MANIFESTS := .python-version constraints.txt pyproject.toml shared/pyproject.toml $(wildcard packages/*/pyproject.toml)

.PHONY: demo test lint types

demo: .venv/.core
	$(BIN)/fullcite ask "How many days of annual leave do staff get?" examples/handbook
	$(BIN)/fullcite ask "Does the company pay for a gym membership?" examples/handbook
	@# Exit code 1 is the flag on this answer's one false sentence.
	$(BIN)/fullcite check examples/chat-answer.md examples/handbook || test $$? -eq 1

test: lint types
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

types: .venv/.dev
	$(BIN)/mypy

.venv/.core: $(MANIFESTS)
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(INSTALL) --editable "shared[local,office,openai]"
	touch $@

.venv/.dev: .venv/.core
	$(INSTALL) --group dev --editable packages/langchain-fullcite --editable packages/llamaindex-fullcite
	touch $@
