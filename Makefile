# Each target makes its own virtual environment, and installs what it needs.
PYTHON ?= python3
VENV ?= .venv
RUN := $(VENV)/bin/python
PYTEST := $(RUN) -m pytest --numprocesses auto --maxprocesses 8

.PHONY: demo test test-all lint bench bench-gpu-compile docs installs

demo: $(VENV)/has-experiments
	$(RUN) -m experiments.phase_lag --out out/phase_lag
	$(RUN) -m experiments.gyro_fit --out out/gyro_fit
	@echo "The figures are in $(CURDIR)/out"

test: $(VENV)/has-test
	$(PYTEST) -m "not slow" $(TESTS)

test-all: $(VENV)/has-test
	$(PYTEST) -m "not optimized" $(TESTS)
	$(PYTEST) -m optimized --optimize $(TESTS)

lint: $(VENV)/has-lint
	$(RUN) -m ruff check
	$(RUN) -m ruff format --check
	$(RUN) -m mypy

bench: $(VENV)/has-bench
	$(RUN) -m benchmarks $(ARGS)

# XLA's CUDA plugin compiles with no GPU present. It needs Linux, a recent Python, and the JAX of its own version.
bench-gpu-compile: $(VENV)/has-gpu-compile
	$(RUN) -m pip install --quiet $$($(RUN) -m pip freeze | sed -n 's/^jax-cuda13-plugin\(==.*\)/jax\1 jaxlib\1/p')
	JAX_PLATFORMS=cpu $(RUN) -m tests.gpu_compile $(ARGS)

docs: $(VENV)/has-docs
	$(RUN) -m experiments.geometry --out docs/interactive --manual ../experiments/geometry.html
	$(RUN) -m zensical build --clean --strict

installs:
	PYTHON=$(PYTHON) .ci/installs

$(RUN):
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-%: pyproject.toml | $(RUN)
	$(RUN) -m pip install --quiet --no-compile --editable ".[$*]" $(PINS)
	@touch $@
