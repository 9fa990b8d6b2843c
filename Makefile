PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
READY := .venv/ready
BUILD := $(BIN)/jupyter-book build . -W --keep-going --all

export PATH := $(BIN):$(PATH)
# Progress bars have no place on a page.
book preview notebooks test: export TQDM_DISABLE = 1

.PHONY: book preview test lab notebooks benchmark

book: $(READY)  ## Run every chapter afresh, and render _build/html
	rm -rf _build
	$(BUILD)

preview: $(READY)  ## Render from the chapters' stored outputs
	rm -rf _build && mkdir _build
	sed 's|exclude_patterns: \[\]|exclude_patterns: ["*.ipynb"]|' \
		_config.yml > _build/preview.yml
	$(BUILD) --config _build/preview.yml

test: preview  ## Lint, type-check, test, run the chapters, check the pages
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --nbval-lax --nbval-current-env tests notebooks

lab: $(READY)  ## Open the chapters in JupyterLab
	$(BIN)/jupyter lab notebooks

notebooks: $(READY)  ## Refresh the chapters' stored outputs
	$(BIN)/python scripts/refresh_notebooks.py notebooks/*.ipynb

benchmark: $(READY)  ## Measure the figures of the speed page again
	$(BIN)/python -m benchmarks.speed

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -r requirements.txt
	touch $@
