# `make check-playground` drives the page in headless Chromium and Firefox. ONLY="files export" picks test files.
PLAYGROUND_NODE = TENSORD=$(abspath $(BUILD)/tensord) node

.PHONY: check-playground playground-picture browser-packages
check-playground: browser-packages $(BUILD)/tensord tests/playground/node_modules/.bin
	@$(PLAYGROUND_NODE) --test --test-reporter=spec $(call chosen,$(wildcard tests/playground/*_test.js))

playground-picture: browser-packages $(BUILD)/tensord tests/playground/node_modules/.bin
	@$(PLAYGROUND_NODE) tests/playground/picture.js docs/playground.png

browser-packages:
	@config/install-packages.sh browser

tests/playground/node_modules/.bin: tests/playground/package-lock.json
	@cd tests/playground && npm ci --ignore-scripts --no-audit --no-fund --loglevel error
	@touch $@
