# `make check-bare` runs the README's first two commands in a bare system of each Debian release that it names.
RELEASES ?= bookworm trixie

.PHONY: check-bare
check-bare: $(RELEASES:%=check-bare/%)

check-bare/%:
	@tests/bare/check.sh $*
