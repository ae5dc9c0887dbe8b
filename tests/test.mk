# `make test` runs every test program. ONLY="sort json" keeps those whose path holds one of the words.
ONLY ?=
INTEGRATION_TESTS := $(sort $(wildcard tests/integration/*_test.sh))
chosen = $(if $(ONLY),$(sort $(foreach word,$(ONLY),$(foreach test,$(1),$(if $(findstring $(word),$(test:$(BUILD)/%=%)),$(test))))),$(1))

.PHONY: test test-programs docs
test:
	@config/install-packages.sh build test
	@+$(REMAKE) test-programs
	@TENSORD=$(abspath $(BUILD)/tensord) tests/run.sh $(call chosen,$(INTEGRATION_TESTS) $(UNIT_TESTS))

# UNIT_TESTS may be defined after this file is read.
.SECONDEXPANSION:
test-programs: $(BUILD)/tensord $(BUILD)/mock_model_server $$(call chosen,$$(UNIT_TESTS))
	@:

$(BUILD)/mock_model_server: $(BUILD)/obj/tests/integration/mock_model_server.o
	@$(LINK) -o $@ $^

docs: $(BUILD)/tensord
	@TENSORD=$(abspath $<) tests/integration/write_op_reference.sh
