PYTHON ?= python3
CLAUDE_CODE_VERSION := 2.1.358
BIN := .venv/bin
CLAUDE_CODE := .tools/claude-code-$(CLAUDE_CODE_VERSION)

.PHONY: demo test check bench claude-code

demo: .venv/installed
	@$(BIN)/trigtune optimize queries/commit-message-writer --router offline --rewriter offline

test: .venv/installed-dev claude-code
	$(BIN)/pytest -n auto

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/installed-dev claude-code
	$(BIN)/python -m benchmarks

# Without Node, the tests that drive Claude Code skip and say why.
claude-code: $(if $(shell command -v npm),$(CLAUDE_CODE)/installed)

$(CLAUDE_CODE)/installed:
	npm install --silent --no-package-lock --prefix $(CLAUDE_CODE) @anthropic-ai/claude-code@$(CLAUDE_CODE_VERSION)
	@touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/installed
