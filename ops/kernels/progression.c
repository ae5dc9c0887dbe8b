#include "ops/kernels/progression.h"

#include "tensord/scalar.h"

static void integers(size_t width, void *to, size_t first, int count, uint64_t start, uint64_t delta) {
#define FILL(type)                                                                                           \
    if (width == sizeof(type)) {                                                                             \
        type value = (type)(start + first * delta);                                                          \
        for (int i = 0; i < count; i++, value += (type)delta) {                                              \
            ((type *)to)[i] = value;                                                                         \
        }                                                                                                    \
    }
    FILL(uint8_t)
    FILL(uint16_t)
    FILL(uint32_t)
    FILL(uint64_t)
#undef FILL
}

// The counter is an int because vectors can convert those to double.
static void floats(td_dtype dtype, void *to, size_t first, int count, double start, double delta) {
#define X(constant, ...)                                                                                     \
    for (int i = 0; dtype == (constant) && i < count; i++) {                                                 \
        td_store_float(constant, to, (size_t)i, start + ((double)first + i) * delta);                        \
    }
    TD_FLOAT_DTYPES(X)
#undef X
}

const progression_table TD_KERNELS(progression_kernels) = {integers, floats};
