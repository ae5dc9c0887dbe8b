// Powers of whole vectors.
#ifndef OPS_KERNELS_MAP_POWER_H
#define OPS_KERNELS_MAP_POWER_H

#include "ops/kernels/map_float32.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.

// Common exponents take plain arithmetic. They do so in any lane, so no result depends on the lanes beside
// it. Adding 0 and the test for minus infinity are where C's pow differs from a square root.
#define FLOAT_POWER(vectors, suffix, general)                                                                \
    TD_INLINE map_##vectors half_power_##vectors(map_##vectors a) {                                          \
        map_##vectors root = {0};                                                                            \
        for (size_t lane = 0; lane < sizeof a / sizeof a[0]; lane++) {                                       \
            root[lane] = sqrt##suffix(a[lane]);                                                              \
        }                                                                                                    \
        return td_choose_##vectors(a == -INFINITY, -a, root + 0);                                            \
    }                                                                                                        \
    TD_INLINE map_##vectors any_power_##vectors(map_##vectors a, map_##vectors b) {                          \
        td_mask_of_##vectors is_common = (b == 2) | (b == 3) | (b == 1) | (b == 0.5F) | (b == -1);           \
        map_##vectors y = MAP_ANY(~is_common) ? (map_##vectors)general(a, b) : a;                            \
        if (MAP_ANY(is_common)) {                                                                            \
            y = MAP_ANY(b == 0.5F) ? td_choose_##vectors(b == 0.5F, half_power_##vectors(a), y) : y;         \
            y = MAP_ANY(b == -1) ? td_choose_##vectors(b == -1, 1 / a, y) : y;                               \
            y = td_choose_##vectors(b == 1, a, y);                                                           \
            y = td_choose_##vectors(b == 2, a * a, y);                                                       \
            y = td_choose_##vectors(b == 3, a * a * a, y);                                                   \
        }                                                                                                    \
        return y;                                                                                            \
    }                                                                                                        \
    TD_INLINE map_##vectors power_##vectors(map_##vectors a, map_##vectors b) {                              \
        return td_plain_nans_##vectors(MAP_ANY(b != 2) ? any_power_##vectors(a, b) : a * a);                 \
    }
FLOAT_POWER(floats, f, quick_pow_floats)
FLOAT_POWER(doubles, , SLEEF_FOR_doubles(pow, u10))

// Squares and multiplies. A negative exponent gives a fraction, which truncates to 0, unless the base is 1 or
// -1.
#define INTEGER_POWER_LOOP(name, type, is_signed)                                                            \
    typedef type name##_vector __attribute__((vector_size(MAP_VECTOR_BYTES)));                               \
    TD_INLINE name##_vector name##_of(name##_vector base, name##_vector exponent) {                          \
        name##_vector is_negative = -(exponent >> (8 * sizeof(type) - 1) & (is_signed));                     \
        name##_vector is_unit = (name##_vector)((base == 1) | (base + 1 == 0));                              \
        name##_vector y = (~is_negative | is_unit) & 1;                                                      \
        for (exponent &= ~is_negative | 1; MAP_ANY(exponent); exponent >>= 1, base *= base) {                \
            y *= ((base - 1) & -(exponent & 1)) + 1;                                                         \
        }                                                                                                    \
        return y;                                                                                            \
    }                                                                                                        \
    MAP_VECTOR_LOOP(name, 2, type, name##_vector, name##_of(a, b))

#define INTEGER_POWERS_OF_WIDTH(name, bits)                                                                  \
    INTEGER_POWER_LOOP(name##_u##bits, uint##bits##_t, 0)                                                    \
    INTEGER_POWER_LOOP(name##_i##bits, uint##bits##_t, 1)
#define INTEGER_POWER_LOOPS(name, ...)                                                                       \
    INTEGER_POWERS_OF_WIDTH(name, 8)                                                                         \
    INTEGER_POWERS_OF_WIDTH(name, 16) INTEGER_POWERS_OF_WIDTH(name, 32) INTEGER_POWERS_OF_WIDTH(name, 64)

// NOLINTEND(bugprone-macro-parentheses)

#endif
