export SKEP_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/skep
export PATH := $(SKEP_CACHE)/toolchain/bin:$(PATH)

PRESET ?= release
JOBS ?= $(shell nproc)
BUILD := $(if $(filter release,$(PRESET)),build,build/$(PRESET))

.PHONY: build test format

build: $(BUILD)/build.ninja
	@ninja -C $(BUILD) -j $(JOBS) $(TARGET)

$(BUILD)/build.ninja:
	@cmake --preset $(PRESET) --log-level=WARNING

test: $(BUILD)/build.ninja
	@ninja -C $(BUILD) -j $(JOBS) all unit_tests
	@ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure

format:
	@{ git diff --name-only --diff-filter=d @{upstream}; git ls-files --others --exclude-standard; } | \
	  grep -E '\.(cpp|h)$$' | xargs -r clang-format -i
