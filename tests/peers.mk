# `make check-peers` compares the daemon with NumPy and other peers. ONLY="sparse samples" picks topics.
SAMPLES ?= ../shared/samples

.PHONY: check-peers
check-peers: $(BUILD)/tensord
	@python=$$(tests/peers/environment.sh) && \
		TENSOR_SAMPLES=$(SAMPLES) "$$python" tests/peers/run.py $< $(ONLY)
