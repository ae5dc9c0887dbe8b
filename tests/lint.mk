# `make lint` and `make format`. FILES="a.c b.sh" limits both to those files.
FILES ?= .ci/run $(sort $(shell find config include ops server tests -name node_modules -prune -o -type f -print))
RUFF ?= $(or $(shell command -v ruff),$(wildcard $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/tensord/peers/bin/ruff),ruff)
# The analyzer explores a tenth of its usual paths in each function, which keeps the whole tree to minutes.
TIDY = clang-tidy --quiet $* -- $(WARNINGS) $(INCLUDES) -fno-caret-diagnostics \
	-Xclang -analyzer-config -Xclang max-nodes=20000

# $(call over,COMMAND,PATTERNS) runs the command on the FILES that match, if any do.
over = $(if $(filter $(2),$(FILES)),@echo "$(notdir $(firstword $(1)))" && $(1) $(filter $(2),$(FILES)))

# The playground's tools, which tests/playground.mk installs.
NODE_BIN := tests/playground/node_modules/.bin
WEB_FILES := %.js %.css %.html
NEEDS_NODE := $(if $(filter $(WEB_FILES),$(FILES)),$(NODE_BIN))
PRETTIER := $(NODE_BIN)/prettier --log-level warn --print-width 110

.PHONY: lint lint-style lint-tidy lint-web format
lint:
	@+$(REMAKE) --keep-going --output-sync lint-style lint-web lint-tidy

lint-style:
	@echo rooms && tests/tools/check_rooms.sh
	$(call over,clang-format --dry-run --Werror,%.c %.cpp %.h)
	$(call over,shellcheck,%.sh .ci/run)
	$(call over,$(RUFF) check --quiet,%.py)
	$(call over,$(RUFF) format --quiet --diff,%.py)

lint-web: $(NEEDS_NODE)
	$(call over,$(PRETTIER) --check,$(WEB_FILES))
	$(call over,$(NODE_BIN)/eslint --max-warnings 0 --config tests/playground/eslint.config.js,%.js)
	$(if $(filter server/%.js,$(FILES)),@echo tsc && $(NODE_BIN)/tsc --project tests/playground)

lint-tidy: $(addprefix tidy-c/,$(filter %.c,$(FILES))) $(addprefix tidy-cpp/,$(filter %.cpp,$(FILES))) \
	$(addprefix tidy-avx2/,$(filter $(AVX2_SOURCES),$(FILES)))
	@:

tidy-c/%:
	@echo "clang-tidy $*" && $(TIDY) $(C_ONLY)

tidy-cpp/%:
	@echo "clang-tidy $*" && $(TIDY) $(CXX_ONLY)

tidy-avx2/%:
	@echo "clang-tidy $* (AVX2)" && $(TIDY) $(C_ONLY) $(AVX2)

format: $(NEEDS_NODE)
	$(call over,$(PRETTIER) --write,$(WEB_FILES))
	$(call over,clang-format -i,%.c %.cpp %.h)
	$(call over,$(RUFF) check --quiet --select I --fix,%.py)
	$(call over,$(RUFF) format --quiet,%.py)
