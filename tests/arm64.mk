# `make test-arm64` cross-compiles for arm64, and runs the tests under qemu-user. It takes ONLY as `make test` does.
ARM64_SYSROOT ?= $(abspath $(BUILD))/arm64/sysroot
ARM64_TOOLS := aarch64-linux-gnu-
# The case tables reach every op. The other scripts are left out, as emulation is slow.
EMULATED_SCRIPTS := tests/integration/cases_test.sh

.PHONY: test-arm64 emulated-tests
test-arm64:
	@config/install-packages.sh build test arm64
	@tests/arm64/sysroot.sh $(ARM64_SYSROOT) $$(config/install-packages.sh --list build test | grep -e '-dev$$')
	@+PKG_CONFIG_SYSROOT_DIR=$(ARM64_SYSROOT) PKG_CONFIG_LIBDIR=$(ARM64_SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig \
		$(REMAKE) BUILD=$(BUILD)/arm64 ARM64_SYSROOT=$(ARM64_SYSROOT) CC=$(ARM64_TOOLS)gcc CXX=$(ARM64_TOOLS)g++ \
		AR=$(ARM64_TOOLS)ar CFLAGS='-O2 --sysroot=$(ARM64_SYSROOT)' WERROR=-Werror emulated-tests

# The rules below run in that second make, whose BUILD is the arm64 folder.
EMULATED_UNIT_TESTS = $(addsuffix .qemu,$(call chosen,$(UNIT_TESTS)))

.SECONDEXPANSION:
emulated-tests: test-programs $(BUILD)/tensord.qemu $$(EMULATED_UNIT_TESTS)
	@TENSORD=$(abspath $(BUILD)/tensord.qemu) tests/run.sh $(call chosen,$(EMULATED_SCRIPTS)) $(EMULATED_UNIT_TESTS)

$(BUILD)/%.qemu: $(BUILD)/%
	@printf '#!/bin/sh\nexec qemu-aarch64 -cpu cortex-a72 -L "%s" "%s" "$$@"\n' $(ARM64_SYSROOT) $(abspath $<) >$@
	@chmod +x $@
