# Each target installs the Debian packages that it needs, and says which.
PRESET ?= release
BUILD := $(if $(filter release,$(PRESET)),build,build-$(PRESET))
PYTHON ?= /usr/bin/python3
export COMBER := $(BUILD)/comber

BUILD_PACKAGES := cmake ninja-build python3 clang-22 lld-22 llvm-22 llvm-22-dev libstdc++-12-dev libfmt-dev \
                  libcli11-dev nlohmann-json3-dev zlib1g-dev libzstd-dev libgtest-dev \
                  $(if $(filter release,$(PRESET)),,libclang-rt-22-dev)
TEST_PACKAGES := ccache chromium clang-tools-22 libclang-rt-22-dev llvm-22-tools pkgconf python3-distributed \
                 csmith libcsmith-dev python3-numpy python3-pytest python3-venv python3-z3
LINT_PACKAGES := clang-format-22 clang-tidy-22 python3-flake8 python3-mypy python3-numpy

.PHONY: all configure comber demo test-packages test test-fresh fuzz bench lint package clean

all: configure
	cmake --build $(BUILD)

configure:
	@tools/install_packages $(BUILD_PACKAGES)
	@test -f $(BUILD)/build.ninja || cmake --preset $(PRESET) --log-level=WARNING

comber: configure
	cmake --build $(BUILD) --target comber

demo: comber
	$(COMBER) compile -mcpu=gfx942 --verify --stats examples/matmul/matmul.ll -o $(BUILD)/matmul.hsaco
	$(COMBER) run --code $(BUILD)/matmul.hsaco examples/matmul/matmul.json

test-packages: configure
	@tools/install_packages $(TEST_PACKAGES)

test: test-packages
	cmake --build $(BUILD) --target all unit_tests
	@status=0; for program in $(BUILD)/*_tests; do echo $$program; $$program --gtest_brief=1 || status=1; done; \
	$(PYTHON) -m pytest -q || status=1; exit $$status

test-fresh:
	@tools/install_packages debootstrap git
	tools/test_fresh

FUZZ_SECONDS ?= 600
fuzz:
	$(MAKE) configure PRESET=sanitize
	cmake --build build-sanitize --target comber fuzzers
	COMBER=build-sanitize/comber tools/fuzz_parsers $(FUZZ_SECONDS)

bench: all
	@tools/install_packages python3-numpy libglib2.0-bin valgrind
	@$(PYTHON) -m bench.build_profile status
	$(PYTHON) -m bench whole $(BENCH_FLAGS)
	$(PYTHON) -m bench compare --unoptimised $(BENCH_FLAGS)
	$(PYTHON) -m bench compare --chart docs/benchmarks.svg $(BENCH_FLAGS)
	$(PYTHON) -m bench scaling
	$(PYTHON) -m bench outside

lint: configure
	@tools/install_packages $(LINT_PACKAGES)
	PYTHON=$(PYTHON) tools/lint $(BUILD)

package: all
	@tools/install_packages dpkg-dev file
	cd $(BUILD) && cpack
	$(PYTHON) python/wheel_backend.py $(BUILD)

clean:
	rm -rf $(BUILD)
