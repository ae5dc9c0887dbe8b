# `make soak` loads a daemon of its own, on loopback, with good, bad, huge, slow and abandoned requests.
SOAK_SECONDS ?= 600
SOAK_SEED ?= 0

.PHONY: soak
soak: $(BUILD)/tensord
	@python=$$(tests/peers/environment.sh) && PYTHONPATH=tests:tests/peers "$$python" -m soak \
		--seconds '$(SOAK_SECONDS)' --seed '$(SOAK_SEED)' $<
