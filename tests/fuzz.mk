# Each tests/fuzz/NAME.c is one libFuzzer target. ONLY="json call" keeps those whose name holds one of the words.
FUZZ_SECONDS ?= 600
FUZZ_RUNS ?= 10000
FUZZ_NAMES = $(call chosen,$(sort $(basename $(notdir $(wildcard tests/fuzz/*.c)))))
FUZZ_SUPPORT := $(call objects,$(call sources,tests/fuzz/support))
FUZZ_EXAMPLES := $(wildcard tests/integration/cases/*.txt config/*.json)

.PHONY: fuzz fuzz-smoke fuzz-programs
fuzz: fuzz-programs
	@tests/fuzz/run.sh $(BUILD)/fuzz long $(FUZZ_SECONDS) $(FUZZ_NAMES)

fuzz-smoke: fuzz-programs
	@tests/fuzz/run.sh $(BUILD)/fuzz smoke $(FUZZ_RUNS) $(FUZZ_NAMES)

fuzz-programs:
	@+$(REMAKE) BUILD=$(BUILD)/fuzz CC=clang CXX=clang++ SANITIZE=address,undefined \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' $(FUZZ_NAMES:%=$(BUILD)/fuzz/seeds/%)

# The rules below run in that second make, whose BUILD is the fuzzing folder.
.SECONDARY: $(FUZZ_SUPPORT) $(call objects,$(wildcard tests/fuzz/*.c))
.PRECIOUS: $(BUILD)/targets/%

$(BUILD)/targets/%: $(BUILD)/obj/tests/fuzz/%.o $(FUZZ_SUPPORT) $(BUILD)/libsupport.a $(BUILD)/libtensord.a
	@mkdir -p $(@D) && echo "LINK $@"
	@$(LINK) -fsanitize=fuzzer -fsanitize-link-c++-runtime -o $@ $^ $(LDLIBS) -lcmocka

$(BUILD)/seeds/%: $(BUILD)/targets/% $(FUZZ_EXAMPLES)
	@rm -rf $@ $@.new && mkdir -p $@.new
	@FUZZ_WRITE_SEEDS=$@.new $< && mv $@.new $@
