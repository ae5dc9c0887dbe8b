# `make lint` and `make format`. FILES="a.c b.sh" limits both to those files.
FILES ?= .ci/run $(sort $(shell find config include ops server tests -type f))
RUFF ?= $(or $(shell command -v ruff),$(wildcard $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/tensord/peers/bin/ruff),ruff)
# The analyzer explores a tenth of its usual paths in each function, which keeps the whole tree to minutes.
TIDY = clang-tidy --quiet $* -- $(WARNINGS) $(INCLUDES) -fno-caret-diagnostics \
	-Xclang -analyzer-config -Xclang max-nodes=20000

# $(call over,COMMAND,PATTERNS) runs the command on the FILES that match, if any do.
over = $(if $(filter $(2),$(FILES)),@echo "$(notdir $(1))" && $(1) $(filter $(2),$(FILES)))

.PHONY: lint lint-style lint-tidy format
lint:
	@+$(REMAKE) --keep-going --output-sync lint-style lint-tidy

lint-style:
	$(call over,clang-format --dry-run --Werror,%.c %.cpp %.h)
	$(call over,shellcheck,%.sh .ci/run)
	$(call over,$(RUFF) check --quiet,%.py)
	$(call over,$(RUFF) format --quiet --diff,%.py)

lint-tidy: $(addprefix tidy-c/,$(filter %.c,$(FILES))) $(addprefix tidy-cpp/,$(filter %.cpp,$(FILES))) \
	$(addprefix tidy-avx2/,$(filter $(AVX2_SOURCES),$(FILES)))
	@:

tidy-c/%:
	@echo "clang-tidy $*" && $(TIDY) $(C_ONLY)

tidy-cpp/%:
	@echo "clang-tidy $*" && $(TIDY) $(CXX_ONLY)

tidy-avx2/%:
	@echo "clang-tidy $* (AVX2)" && $(TIDY) $(C_ONLY) $(AVX2)

format:
	$(call over,clang-format -i,%.c %.cpp %.h)
	$(call over,$(RUFF) check --quiet --select I --fix,%.py)
	$(call over,$(RUFF) format --quiet,%.py)
