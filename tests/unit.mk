# Each tests/unit/**/*_test.c is one cmocka program, built as $(BUILD)/unit/**/*_test.
UNIT_SOURCES := $(filter %_test.c,$(call sources,tests/unit))
UNIT_TESTS := $(UNIT_SOURCES:tests/unit/%.c=$(BUILD)/unit/%)
UNIT_SUPPORT := $(call objects,$(call sources,tests/unit/support))

.SECONDARY: $(call objects,$(UNIT_SOURCES)) $(UNIT_SUPPORT)
.PHONY: unit-tests
unit-tests: $(UNIT_TESTS)

$(BUILD)/libsupport.a: $(UNIT_SUPPORT)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/libsupport.a $(BUILD)/libtensord.a
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LDLIBS) -lcmocka
