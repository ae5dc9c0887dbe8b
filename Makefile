# `make` builds build/tensord and installs nothing. docs/development.md lists the other targets.
BUILD ?= build
CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
PKG_CONFIG ?= pkg-config
# A list for -fsanitize=. Give such a build a BUILD folder of its own.
SANITIZE ?=
# CI sets it to -Werror; a newer compiler's warning must not stop a user's build.
WERROR ?=
# The image sets it to -MD, which lists the system's headers too.
DEPENDENCIES := -MMD

LIBRARIES := libmicrohttpd gnutls nettle libuv jansson zlib libdeflate sleef libjpeg libpng libcurl
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wundef $(WERROR)
# gcc for x86-64 copies a tensor's descriptor with `rep movs`, which is several times slower than memcpy at that size.
COPY_BY_CALL := $(shell $(CC) -mstringop-strategy=libcall -E -x c /dev/null >/dev/null 2>&1 && echo -mstringop-strategy=libcall)
COMMON := $(COPY_BY_CALL) -pthread -ffp-contract=off -fno-math-errno -fstack-protector-strong $(WARNINGS) \
	$(if $(SANITIZE),-DTD_SANITIZED -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
INCLUDES := -D_GNU_SOURCE -I. -Iinclude $(addprefix -isystem ,$(wildcard /usr/include/dragonbox-* /usr/include/nanopb)) \
	$(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null)
C_ONLY := -std=c17 -Wstrict-prototypes -Wmissing-prototypes
CXX_ONLY := -std=c++17 -fno-exceptions -fno-rtti
AVX2 := -DTD_AVX2 -mavx2 -mbmi -mbmi2 -mlzcnt -mpopcnt -mf16c -mfma
AVX512 := $(AVX2) -DTD_AVX512 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mprefer-vector-width=512
COMPILE = $(CC) $(C_ONLY) $(COMMON) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) $(DEPENDENCIES) -MP
LINK = $(CC) $(COMMON) $(CFLAGS) -Wl,--as-needed,-z,relro,-z,now $(LDFLAGS)
# ops/image/codec/webp_library.c says why libwebp is linked statically, with these functions wrapped.
WEBP_WRAPPED := WebPSafeMalloc WebPSafeCalloc WebPSafeFree VP8ProcessRow VP8LConvertFromBGRA
WEBP_ARCHIVES := $(filter -lwebp% -lsharpyuv,$(shell $(PKG_CONFIG) --static --libs libwebpdemux 2>/dev/null))
LDLIBS += $(WEBP_ARCHIVES:-l%=-l:lib%.a) $(WEBP_WRAPPED:%=-Wl,--wrap=%)
# libunistring and nanopb have no pkg-config files.
LDLIBS += $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null) -lunistring -lprotobuf-nanopb -lm

sources = $(sort $(shell find $(1) -name '*.c' -o -name '*.cpp'))
objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))
KERNEL_SOURCES := $(call sources,ops/kernels) $(wildcard ops/elementwise/*_ops.c)
AVX2_SOURCES := $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine 2>/dev/null)),$(KERNEL_SOURCES))
AVX512_SOURCES := $(filter %/function_ops.c %/softmax.c %/product.c %/fold_powers.c,$(AVX2_SOURCES))
OBJECTS := $(call objects,$(filter-out server/main.c,$(call sources,ops server))) $(BUILD)/obj/playground_files.o \
	$(AVX2_SOURCES:%.c=$(BUILD)/obj/%.avx2.o) $(AVX512_SOURCES:%.c=$(BUILD)/obj/%.avx512.o)
# A second make sees the packages that the first has installed. It takes every core unless -j says otherwise.
REMAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: all run clean
all: $(BUILD)/tensord

# ARGS holds the daemon's flags.
run:
	@config/install-packages.sh build
	@+$(REMAKE) --silent all
	@settings=$$($(BUILD)/tensord $(ARGS) --print-config) && \
		port=$$(echo "$$settings" | sed -n 's/.*"port": *\([0-9]*\).*/\1/p') && \
		echo "Try: curl -d '[[0,1],[2,0]]' localhost:$$port/v1/ops/argwhere"
	@TENSORD_PIPELINES=$${TENSORD_PIPELINES:-config/pipelines} exec $(BUILD)/tensord $(ARGS)

$(BUILD)/tensord: $(BUILD)/obj/server/main.o $(BUILD)/libtensord.a
	@echo "LINK $@"
	@$(LINK) -o $@ $^ $(LDLIBS)

$(BUILD)/libtensord.a: $(OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

# The kernels rely on the vectoriser, which gcc runs in full only at -O3.
$(foreach build,.o .avx2.o .avx512.o,$(KERNEL_SOURCES:%.c=$(BUILD)/obj/%$(build))): KERNEL_FLAGS := $(if $(SANITIZE),-O1,-O3)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D) && echo "CC $<"
	@$(COMPILE) $(KERNEL_FLAGS) -c -o $@ $<

$(BUILD)/obj/%.avx2.o: %.c
	@mkdir -p $(@D) && echo "CC $< (AVX2)"
	@$(COMPILE) $(KERNEL_FLAGS) $(AVX2) -c -o $@ $<

$(BUILD)/obj/%.avx512.o: %.c
	@mkdir -p $(@D) && echo "CC $< (AVX-512)"
	@$(COMPILE) $(KERNEL_FLAGS) $(AVX512) -c -o $@ $<

# The folder is listed so that removing a file rebuilds the table too.
$(BUILD)/obj/playground_files.o: server/playground $(wildcard server/playground/*)
	@mkdir -p $(@D) && echo "EMBED $<"
	@$</embed.sh $(sort $(filter %.html %.css %.js %.svg,$^)) >$(@:.o=.c)
	@$(COMPILE) -c -o $@ $(@:.o=.c)

$(BUILD)/obj/%.o: %.cpp
	@mkdir -p $(@D) && echo "CXX $<"
	@$(CXX) $(CXX_ONLY) $(COMMON) $(INCLUDES) $(CPPFLAGS) $(CXXFLAGS) $(DEPENDENCIES) -MP -c -o $@ $<

clean:
	rm -rf $(BUILD)

include $(wildcard config/*.mk tests/*.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
