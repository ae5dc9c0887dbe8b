// The usual cases of quantize_linear and dequantize_linear, each as one loop.
#include "ops/kernels/map_loops.h"
#include "ops/kernels/select.h"

// Adding `magic` rounds to an integer, with ties to even, and leaves it in the low bits. A quotient too large
// for that is far outside the range anyway, and so are its bits.
TD_INLINE int32_t quantize(float x, float scale, float zero_point, int32_t least, int32_t most) {
    const float magic = 0x1.8p23F;
    float moved = x / scale + magic + zero_point;
    int32_t bits = (int32_t)td_float_bits(moved), origin = (int32_t)td_float_bits(magic);
    return (TD_MIN(TD_MAX(bits, origin + least), origin + most) - origin) & -(int32_t)(moved == moved);
}

#define NARROW_DTYPES(X)                                                                                     \
    X(TD_INT8, int8, INT8_MIN, INT8_MAX)                                                                     \
    X(TD_UINT8, uint8, 0, UINT8_MAX)                                                                         \
    X(TD_INT16, int16, INT16_MIN, INT16_MAX) X(TD_UINT16, uint16, 0, UINT16_MAX)

#define LOOPS(dtype, name, least, most)                                                                      \
    MAP_LOOP(quantize_##name, 3, name##_t, float, float, quantize(a, b, c, least, most))                     \
    MAP_LOOP(dequantize_##name, 3, float, name##_t, float, ((float)a - c) * b)
NARROW_DTYPES(LOOPS)

#define ENTRIES(dtype, name, ...) .quantize[dtype] = quantize_##name, .dequantize[dtype] = dequantize_##name,
const quantize_table TD_KERNELS(quantize_kernels) = {NARROW_DTYPES(ENTRIES)};
