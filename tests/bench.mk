# Groups or cases to run, with wildcards: BENCH=core, BENCH='reorg sparse_*'. Empty runs every comparison
# with peers. The groups in tests/bench/groups/ (such as BENCH=limits) run only when named.
BENCH ?=
# Timed runs for each figure, where the default will not do.
BENCH_RUNS ?=

# A run with all of jobs, core and wire draws $(BUILD)/speed.svg. Copy that to docs/ to refresh the manual's chart.
.PHONY: bench
bench:
	@config/install-packages.sh build bench >&2
	@+$(REMAKE) --silent all >&2
	@python=$$(tests/peers/environment.sh) && TENSOR_SAMPLES=$(SAMPLES) PYTHONPATH=tests "$$python" -m bench \
		--chart $(BUILD)/speed.svg $(if $(BENCH_RUNS),--runs '$(BENCH_RUNS)') $(BUILD)/tensord $(foreach pattern,$(BENCH),'$(pattern)')
