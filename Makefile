# `rpslab report` compares the content of each notebook's inputs with its last run, so the build targets
# are phony: they always ask it, and it returns at once when nothing is stale.

PYTHON ?= python3
SIZE ?= full
# Paths reach the shell through the environment, so that spaces, quotes and dollar signs stay as typed.
override STUDY := $(value STUDY)
override FROM := $(value FROM)
export STUDY FROM

# An active conda environment is used as it is. conda's shared `base` is left alone.
ifneq ($(and $(CONDA_PREFIX),$(filter-out base,$(CONDA_DEFAULT_ENV))),)
  BIN := $(CONDA_PREFIX)/bin
  READY := $(CONDA_PREFIX)/.rpslab-ready
  PINS :=
else
  BIN := .venv/bin
  READY := .venv/ready
  PINS := --constraint constraints.txt
endif
# This checkout's code runs, even if the environment was set up from another.
RUN := PYTHONPATH="$$PWD/src:$$PWD" "$(BIN)/python" -m

.PHONY: all data atlas lab experiment test bench clean help
.DELETE_ON_ERROR:

all: $(READY)-core ## Build the paper in build/, or with STUDY=file the report on that study
ifeq ($(STUDY),)
	@$(RUN) rpslab report --out build $(addprefix --set ,$(SET))
	@mkdir -p figures
	@for file in build/figures/figure_s[1-9]* build/figures/main_result.png; do cmp -s $$file figures/$${file##*/} || cp $$file figures/; done
else
	@folder=$$(printf %s "$${STUDY##*/}" | tr -c 'A-Za-z0-9' _); \
	case "$$STUDY" in wang2014 | brockbank2024) ;; *) folder=$$folder-$$(printf %s "$$STUDY" | cksum | cut -d' ' -f1) ;; esac; \
	$(RUN) rpslab report --out "build/$$folder" $(addprefix --set ,$(SET)) -- "$$STUDY"
endif

data: $(READY)-core ## Download the public data sets, or with FROM=folder copy them
	@$(RUN) rpslab data $${FROM:+--from "$$FROM"}

# With `make -j data all`, the reports wait for the data.
all atlas test: | $(filter data,$(MAKECMDGOALS))

atlas: $(READY)-core ## Build build/atlas.html, the related models (SIZE=small for a quick look)
	@$(RUN) rpslab atlas --out build --size $(SIZE)

lab: $(READY)-lab ## Open the notebooks in JupyterLab
	$(RUN) jupyterlab --allow-root notebooks

experiment: ## Set up the oTree experiment and start its server
	$(MAKE) -C experiment run PYTHON="$(PYTHON)"

test: $(READY)-test ## Run ruff, mypy and pytest
	$(MAKE) -C experiment setup PYTHON="$(PYTHON)"
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) pytest

bench: $(READY)-bench ## Time everything beside its peers and rewrite docs/performance.md
	$(RUN) benchmarks.run $(ONLY)

clean: ## Remove build/, with all cached results
	rm -rf build

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-11s %s\n", $$1, $$2 }' Makefile

$(BIN)/python:
	@"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	"$(PYTHON)" -m venv .venv || { rm -rf .venv; exit 1; }

# Each set of extras waits for the one before, so that `make -j` never runs two installers at once.
$(READY)-core: pyproject.toml constraints.txt | $(BIN)/python
$(READY)-lab: $(READY)-core
$(READY)-test: $(READY)-lab
$(READY)-bench: $(READY)-test
$(addprefix $(READY)-,core lab test bench): $(READY)-%:
	$(RUN) pip install --quiet $(PINS) --editable ".$(filter-out [core],[$*])"
	@PYTHONPATH="$$PWD/src" "$(BIN)/python" -c 'from rpslab.report.binding.tools import require_tools; require_tools()'
	@touch $@
