# The everyday commands. Each installs the Debian packages that it needs, then drives CMake.

JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
FILE ?=
K ?= 10
ARGS ?=
FUZZ_SECONDS ?= 600
# Debian's own, since that is the one to which python3-venv belongs.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

RELEASE := build/release
VENV := build/venv
BUNDLE ?= build/gpu-bundle.tar.gz
CXX_FILES = $(shell find include src dist tests tools examples bench python -name '*.[ch]pp')
PYTHON_FOLDERS := python scripts tests bench examples
# The package is checked where the build has put its source beside the generated stubs.
TYPED_PYTHON := $(RELEASE)/python/kiln scripts tests/scripts tests/fuzz tests/manual bench examples
WITH_PYTHON := -DKILN_BUILD_PYTHON=ON -DPython_EXECUTABLE="$(CURDIR)/$(VENV)/bin/python"
PIP_INSTALL := $(VENV)/bin/pip install --quiet --disable-pip-version-check --no-compile

# CMake reads CXX only for a new build folder, so a folder records it and starts afresh if it changes.
CHOSEN_CXX := $(if $(filter default,$(origin CXX)),,$(CXX))
fresh = $$([ "$$(cat build/$(1)/chosen-cxx 2>/dev/null)" = "$(CHOSEN_CXX)" ] || echo --fresh)
configure = mkdir -p build/$(1) && fresh=$(fresh) && echo "$(CHOSEN_CXX)" >build/$(1)/chosen-cxx && \
	cmake --preset $(1) $(2) $$fresh --log-level=NOTICE >/dev/null
build = $(call configure,$(1),$(3)) && cmake --build --preset $(1) --parallel $(JOBS) --target $(2)
# PyTorch is gigabytes, so what the build does not need is installed while the compiler works.
build_and_install = $(PIP_INSTALL) --requirement $(2) & pip=$$!; trap 'kill $$pip' INT TERM; \
	$(call build,release,$(1),$(WITH_PYTHON)); built=$$?; wait $$pip && exit $$built

.PHONY: help deps demo test test-long test-sanitize fuzz bench bench-cpp bench-mpi gpu-bundle gpu-check \
	check-install docs lint format clean
.NOTPARALLEL:

help: ## List these commands
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 16

deps: ## Install the packages of every command below
	@scripts/deps.sh build mpi bench test sanitize python package fuzz docs format lint

demo: ## Run k-means on generated points, or on FILE=points.npy; K=10 clusters
	@scripts/deps.sh build
	@$(call build,release,kmeans $(if $(FILE),,blobs))
ifeq ($(FILE),)
	$(RELEASE)/examples/blobs $(RELEASE)/examples/blobs.npy
endif
	$(RELEASE)/examples/kmeans "$(or $(FILE),$(RELEASE)/examples/blobs.npy)" "$(K)"

test: $(VENV)/installed ## Run the test suite on every device
	@scripts/deps.sh build mpi bench test
	@$(call build_and_install,all,tests/python/requirements.txt)
	@ctest --preset release

test-long: $(VENV)/installed ## Run the exhaustive sweeps
	@scripts/deps.sh build mpi test
	@$(call build_and_install,kiln_long_tests kiln_python,tests/python/requirements-long.txt)
	@ctest --preset long

test-sanitize: ## Run part of the suite under the sanitizers for addresses, undefined behaviour and threads
	@scripts/deps.sh build test sanitize
	@$(call build,sanitize,kiln_sanitized_tests)
	@ctest --preset sanitize
	@$(call build,sanitize-threads,kiln_sanitized_tests)
	@ctest --preset sanitize-threads

fuzz: ## Fuzz the .npy and .npz readers under the sanitizers, for FUZZ_SECONDS=600 of processor time
	@scripts/deps.sh build fuzz
	@cmake -S tests/fuzz -B build/fuzz -G Ninja -DCMAKE_CXX_COMPILER=clang++-19 --log-level=NOTICE >/dev/null
	@cmake --build build/fuzz --parallel $(JOBS)
	$(PYTHON) tests/fuzz/run.py build/fuzz $(FUZZ_SECONDS)

bench: $(VENV)/installed ## Race kiln against NumPy, numexpr, JAX and PyTorch; ARGS=--help lists the options
	@scripts/deps.sh build
	@$(call build_and_install,kiln_python,bench/requirements.txt)
	PYTHONPATH=bench:$(RELEASE)/python $(VENV)/bin/python -m race $(ARGS)

bench-cpp: $(VENV)/installed ## Race the C++ against hand-fused loops, Eigen and the libraries; likewise
	@scripts/deps.sh build bench
	@$(call build,release,kiln_bench)
	KILN_BENCH_PYTHON=$(VENV)/bin/python $(RELEASE)/bin/kiln_bench $(ARGS)

bench-mpi: ## Race two ranks against one, and the heat example against hand-written MPI
	@scripts/deps.sh build mpi
	@$(call build,release,kiln_bench_mpi)
	KILN_DEVICE=cpu KILN_THREADS=1 mpirun --allow-run-as-root -n 2 $(RELEASE)/bin/kiln_bench_mpi $(ARGS)

gpu-bundle: ## Pack what gpu-check runs, for a machine that cannot build kiln
	@scripts/deps.sh build test
	@$(call build,release,kiln_tests kiln_command kiln_measure)
	@$(PYTHON) scripts/gpu_bundle.py $(RELEASE) "$(BUNDLE)"

# The python3 on the path, since that is the one that has the peers.
gpu-check: ## Test and measure cuda:0 from that bundle, which is built if absent; write a report
	@test -f "$(BUNDLE)" || $(MAKE) --no-print-directory gpu-bundle
	@rm -rf build/kiln-gpu && mkdir -p build && tar -xzf "$(BUNDLE)" --no-same-owner -C build
	@PYTHONPATH="build/kiln-gpu$${PYTHONPATH:+:$$PYTHONPATH}" \
		python3 -m gpu_check --report "$${OUT:-build}/gpu-report.md" $(ARGS)

docs: ## Generate the API reference from the headers
	@scripts/deps.sh docs
	@rm -rf build/docs && $(PYTHON) scripts/reference.py build/docs/include
	@doxygen docs/Doxyfile && echo "docs: open build/docs/html/index.html"

check-install: ## Install kiln in every way, and run k-means from each; ARGS=--help lists the ways
	@scripts/deps.sh build mpi python package
	$(PYTHON) scripts/check_install.py --jobs $(JOBS) $(ARGS)

lint: $(VENV)/installed ## Check the formatting, the layers, the Python and the C++
	@scripts/deps.sh build mpi bench test format lint
	@echo clang-format-19 --dry-run && clang-format-19 --dry-run --Werror $(CXX_FILES)
	$(PYTHON) scripts/check_layers.py
	$(VENV)/bin/ruff format --check $(PYTHON_FOLDERS)
	$(VENV)/bin/ruff check $(PYTHON_FOLDERS)
	@$(call build,release,kiln_python,$(WITH_PYTHON))
	$(VENV)/bin/mypy $(TYPED_PYTHON)
	@$(call configure,lint,$(WITH_PYTHON))
	$(PYTHON) scripts/tidy.py --jobs $(JOBS) build/lint $(ARGS)

format: $(VENV)/installed ## Format the C++ and the Python
	@scripts/deps.sh format
	@clang-format-19 -i $(CXX_FILES)
	@$(VENV)/bin/ruff format $(PYTHON_FOLDERS)

clean: ## Remove everything that was built
	rm -rf build

$(VENV)/installed: scripts/requirements.txt
	@scripts/deps.sh python
	$(PYTHON) -m venv $(VENV)
	$(PIP_INSTALL) --requirement $<
	@touch $@
