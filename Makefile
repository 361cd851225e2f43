# docs/development.md describes each command.

export SKEP_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/skep
PYTHON ?= python3
PRESET ?= release
PREFIX ?= /usr/local
DIST ?= dist
LEVEL ?= 6
CONFORMANCE ?= ../shared/conformance
JOBS ?= $(shell nproc)

BUILD := $(if $(filter release,$(PRESET)),build,build/$(PRESET))
BIN := $(SKEP_CACHE)/toolchain/bin
NINJA := "$(BIN)/ninja" -C $(BUILD) -j $(JOBS)
THREADED := ^(servers/test_(crowd|sharing|statements)|transactions/|catalogs/test_races|cli/test_(cache|scan_short_cuts)|sql/(acid|query|scan)/)

.PHONY: build run test faults fuzz conformance interop lint format install python package wheel bench clean
.PHONY: races skep library wheel-site
.PHONY: setup-build setup-tools setup-lint setup-postgres setup-clients setup-s3 setup-bench setup-interop
.PHONY: setup-python setup-python-tests setup-fuzz
.NOTPARALLEL:

build: $(BUILD)/build.ninja
	@$(NINJA) $(TARGET)

skep: $(BUILD)/build.ninja
	@$(NINJA) skep

run: skep
	@rm -rf $(BUILD)/tour
	@$(BUILD)/bin/skep --warehouse $(BUILD)/tour --outputformat=table --verbose \
	  --hivevar examples="$(CURDIR)/examples" -f examples/tour.sql
	@echo "To go on from here: $(BUILD)/bin/skep --warehouse $(BUILD)/tour"

test: $(BUILD)/build.ninja setup-tools setup-lint setup-postgres setup-clients setup-s3 setup-python-tests
	@$(NINJA) all unit_tests
	@rm -f $(BUILD)/tests.xml
	@"$(BIN)/ctest" --test-dir $(BUILD) -j $(JOBS) --timeout 300 --output-on-failure \
	  --output-junit tests.xml $(if $(ONLY),-R '$(ONLY)'); \
	  $(PYTHON) -m scripts.count_tests $(BUILD)/tests.xml

faults: skep setup-tools
	@$(NINJA) fault_injector
	@SKEP=$(BUILD)/bin/skep "$(SKEP_CACHE)/tools/bin/pytest" -q tests/transactions/faults.py \
	  tests/transactions/aftermaths.py tests/transactions/metastore_faults.py $(ARGS)

fuzz: $(BUILD)/build.ninja setup-fuzz
	@CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(NINJA) fuzzer
	@$(PYTHON) -m scripts.fuzz --build $(BUILD) --jobs $(JOBS) $(ARGS)

races: setup-tools setup-clients
	@$(MAKE) --no-print-directory build PRESET=races
	@rm -f build/races/report.*
	@TSAN_OPTIONS="log_path='$(CURDIR)/build/races/report' suppressions='$(CURDIR)/tests/races.txt'" \
	  "$(BIN)/ctest" --test-dir build/races -j $(JOBS) --output-on-failure -R '$(or $(ONLY),$(THREADED))'
	@! cat build/races/report.* 2>/dev/null

conformance: skep setup-tools
	@status=0; for suite in tables hiveql; do \
	  "$(SKEP_CACHE)/tools/bin/python" $(CONFORMANCE)/run_$$suite.py --skep $(BUILD)/bin/skep \
	    --passing tests/conformance/$$suite.txt || status=1; \
	done; exit $$status

interop: build setup-interop setup-python-tests wheel-site package
	@SKEP=$(BUILD)/bin/skep "$(SKEP_CACHE)/tools/bin/python" -m pytest tests/interop $(ARGS)

lint: $(BUILD)/build.ninja setup-lint setup-python
	@$(NINJA) --quiet thrift_sources
	@$(PYTHON) -m scripts.lint --build $(BUILD) --jobs $(JOBS) $(FILES)

format: setup-tools
	@$(PYTHON) -m scripts.lint --format $(FILES)

library: skep
	@$(NINJA) library

install: library
	@$(PYTHON) -m scripts.package $(BUILD) "$(DESTDIR)$(PREFIX:~/%=$(HOME)/%)" install

python: $(BUILD)/build.ninja setup-python
	@$(NINJA) python

wheel: python
	@$(PYTHON) -m scripts.package --level $(LEVEL) $(BUILD) "$(DIST)" wheel

package: wheel library
	@$(PYTHON) -m scripts.package --level $(LEVEL) $(BUILD) "$(DIST)" tarball conda

# These only unpack what they pack.
interop wheel-site: LEVEL = 1

# The wheel and what it needs, for the peers' Python to have on its PYTHONPATH.
wheel-site: wheel
	@rm -rf $(BUILD)/wheel
	@"$(SKEP_CACHE)/tools/bin/python" -m pip --quiet --disable-pip-version-check install \
	  --root-user-action=ignore --target $(BUILD)/wheel "$(DIST)"/skepdb-*.whl

bench: skep setup-bench $(if $(filter acid features java metastore server tpc,$(or $(SUITE),tpc)),setup-interop) \
       $(if $(filter s3,$(SUITE)),setup-s3) $(if $(filter cluster features python,$(SUITE)),wheel-site)
	$(if $(filter orc_decode,$(SUITE)),@$(NINJA) orc_decode)
	@PYTHONPATH=$(BUILD)/wheel "$(SKEP_CACHE)/$(if $(filter cluster,$(SUITE)),peers,newest)/bin/python" \
	  -m bench.$(or $(SUITE),tpc) --skep $(BUILD)/bin/skep $(ARGS)

clean:
	rm -rf build

$(BUILD)/build.ninja: CMakePresets.json | setup-build
	@PATH="$(BIN):$$PATH" "$(BIN)/cmake" --preset $(PRESET) --log-level=WARNING

setup-build setup-tools setup-lint setup-postgres setup-clients setup-s3 setup-bench setup-interop \
setup-python setup-python-tests setup-fuzz: setup-%:
	@$(PYTHON) -m scripts.setup $*
