# Each target sets up what it needs in .venv. To use an interpreter that already has the packages,
# and install nothing, name it: make test PYTHON=python
#
#   CUDA=13       the CuPy build for .venv (default 12; run `make clean` before changing it)
#   IMAGE=path    an image or .npy file for `make demo`
#   ARGS="..."    more arguments for pytest

CUDA ?= 12
CUPY := $(if $(shell nvidia-smi -L 2>/dev/null | grep '^GPU'),cuda$(CUDA))
# The oldest and the newest release that pyproject.toml admits.
CUPY_RELEASES := 14.2.0 14.3
NATIVE := $(wildcard cuda/*/*.cu* cuda/*/*/*.cu* benchmarks/*.cu tests/emulator/native/*)

ifneq ($(origin PYTHON),command line)
PYTHON := .venv/bin/python
needs = $(addprefix .venv/has-,$(1))
endif

.PHONY: demo figures test test-all test-cupy test-t4 test-nvrtc12 sanitize memcheck racecheck bench bench-calls bench-windows bench-lengths bench-dask lint format clean

demo: $(call needs,$(CUPY) demo)
	$(PYTHON) -m tests.emulator examples/demo.py $(if $(IMAGE),"$(IMAGE)")

figures: $(call needs,$(CUPY) demo)
	$(PYTHON) -m tests.emulator examples/borders.py docs/borders.png
	$(PYTHON) -m tests.emulator examples/filters.py docs/filters.png
	$(PYTHON) -m tests.emulator examples/regions.py docs/regions.png
	$(PYTHON) benchmarks/chart.py docs/performance.md docs/speed-ups.svg
	$(PYTHON) -m benchmarks.window_chart docs/windows.csv docs/windows.svg

PYTEST = $(PYTHON) -m pytest -n auto --maxprocesses 8 --dist loadgroup --timeout 600

test: $(call needs,$(CUPY) test)
	$(PYTEST) -m quick $(ARGS)

test-all: test $(call needs,nvrtc)
	$(PYTEST) -m 'not quick' $(ARGS)

# Without conftest.py, which would put the stand-in in CuPy's place.
test-cupy: $(call needs,test) $(addprefix .venv/cupy-,$(CUPY_RELEASES))
	for release in $(CUPY_RELEASES); do \
		RELEASE=$$release PYTHONPATH=.venv/cupy-$$release CUPYPRIMS_COMPILE=lazy \
		$(PYTHON) -m pytest --noconftest tests/releases $(ARGS) || exit; done

test-t4: $(call needs,$(CUPY) test)
	CUPY_COMPILE_WITH_PTX=1 $(PYTEST) --as-t4 -m 'sanitize or every_kernel' $(ARGS)

test-nvrtc12: $(call needs,$(CUPY) test nvrtc)
	$(PYTEST) --nvrtc-12 -m every_kernel $(ARGS)

sanitize: memcheck racecheck

memcheck racecheck: $(call needs,$(CUPY) test)
	compute-sanitizer --tool $@ --error-exitcode 1 $(PYTHON) -m pytest tests -m sanitize --no-pool $(ARGS)

bench: $(call needs,$(CUPY) bench)
	$(PYTHON) -m pytest benchmarks --benchmark-quiet $(ARGS)

bench-calls: $(call needs,$(CUPY))
	$(PYTHON) -m benchmarks.small_calls

bench-windows: $(call needs,$(CUPY) bench)
	$(PYTHON) -m benchmarks.windows > docs/windows.csv

bench-lengths: $(call needs,$(CUPY) bench)
	$(PYTHON) -m benchmarks.lengths

bench-dask: $(call needs,$(CUPY) bench)
	$(PYTHON) -m benchmarks.chunked

lint: $(call needs,lint)
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy
	$(PYTHON) -c 'import clang_format as c; c.clang_format()' --dry-run --Werror $(NATIVE)

format: $(call needs,lint)
	$(PYTHON) -m ruff check --fix-only .
	$(PYTHON) -m ruff format .
	$(PYTHON) -c 'import clang_format as c; c.clang_format()' -i $(NATIVE)

clean:
	rm -rf .venv build dist

.venv/bin/python:
	python3 -m venv .venv

.venv/has-%: pyproject.toml | .venv/bin/python
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@

# Both compilers, for the compile test. They stay off the import path, where CuPy could pick up the
# one that does not match it.
.venv/has-nvrtc: | .venv/bin/python
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --upgrade --target .venv/nvrtc \
		'nvidia-cuda-nvrtc-cu12==12.9.*' 'nvidia-cuda-nvrtc==13.0.*'
	@touch $@

.venv/cupy-%: | $(call needs,test)
	rm -rf $@.part
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --target $@.part 'cupy-cuda12x==$*.*'
	mv $@.part $@
