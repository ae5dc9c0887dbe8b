# `make install`, `make uninstall` and `make dist`, and the checks of what ships. docs/install.md describes them.
PREFIX ?= /usr/local
SYSCONFDIR ?= $(if $(filter /usr /usr/,$(PREFIX)),/etc,$(PREFIX:%/=%)/etc)
# The man page lists what this program's --help does. A cross build names a native tensord here.
NATIVE_TENSORD ?= $(BUILD)/tensord

.PHONY: install uninstall dist check-install check-image
# As variables, the paths need no quoting. So does DESTDIR, which make exports by itself.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export SYSCONFDIR := $(SYSCONFDIR)

install: $(BUILD)/tensord
	@config/install/files.sh install $< $(NATIVE_TENSORD)

uninstall:
	@config/install/files.sh uninstall

dist:
	@config/install/dist.sh $(BUILD)

check-install:
	@config/install-packages.sh build test install
	@tests/run.sh tests/install/install_test.sh

check-image:
	@tests/image/check.sh
