// Exact remainders. One that `truncates` has the sign of the dividend, and any other that of the divisor.
#ifndef OPS_KERNELS_MAP_REMAINDER_H
#define OPS_KERNELS_MAP_REMAINDER_H

#include "ops/kernels/elementary.h"

// Vectors divide only floats. With twice the integers' digits, a quotient never rounds across an integer.
// Dividing by 1 leaves the same remainder as by -1, and cannot overflow.
TD_INLINE int32_t truncated_short(int32_t a, int32_t b) {
    return a - (int32_t)((float)a / (float)b) * b;
}

TD_INLINE int32_t truncated_int32(int32_t a, int32_t b) {
    int32_t divisor = b + 2 * (b == -1);
    return a - (int32_t)((double)a / divisor) * divisor;
}

TD_INLINE int64_t truncated_int64(int64_t a, int64_t b) {
    return b == -1 ? 0 : a % b;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define SIGNED_REMAINDER(name, type)                                                                         \
    TD_INLINE type remainder_##name(type a, type b, bool truncates) {                                        \
        type rest = truncated_##name(a, b);                                                                  \
        return rest + (b & -(type)((rest != 0) & ((rest ^ b) < 0)) & ((type)truncates - 1));                 \
    }
SIGNED_REMAINDER(short, int32_t)
SIGNED_REMAINDER(int32, int32_t)
SIGNED_REMAINDER(int64, int64_t)

TD_INLINE uint32_t remainder_uint32(uint32_t a, uint32_t b, MAP_UNUSED bool truncates) {
    return a - (uint32_t)((double)a / b) * b;
}

TD_INLINE uint64_t remainder_uint64(uint64_t a, uint64_t b, MAP_UNUSED bool truncates) {
    return a % b;
}

// `b` is not 0.
// clang-format off
#define INTEGER_REMAINDER(a, b, truncates)                                                                   \
    _Generic(a, int32_t: remainder_int32, int64_t: remainder_int64, uint32_t: remainder_uint32,              \
             uint64_t: remainder_uint64, default: remainder_short)(a, b, truncates)
// clang-format on

// SLEEF's fmod is exact only while nothing in it overflows or underflows. The C library takes the other
// lanes.
#define FLOAT_REMAINDER(vectors, suffix)                                                                     \
    TD_INLINE map_##vectors remainder_##vectors(map_##vectors a, map_##vectors b, bool truncates) {          \
        const map_##vectors zero = {0}, divisor = td_abs_##vectors(b);                                       \
        td_mask_of_##vectors is_extreme =                                                                    \
            (td_abs_##vectors(a) > 0x1p60F) | (divisor > 0x1p60F) | (divisor < 0x1p-60F);                    \
        map_##vectors rest = SLEEF_FOR_##vectors(fmod, )(a, b);                                              \
        for (size_t lane = 0; MAP_ANY(is_extreme) && lane < sizeof a / sizeof a[0]; lane++) {                \
            rest[lane] = is_extreme[lane] ? fmod##suffix(a[lane], b[lane]) : rest[lane];                     \
        }                                                                                                    \
        if (!truncates) {                                                                                    \
            map_##vectors moved = td_choose_##vectors((rest < 0) ^ (b < 0), rest + b, rest);                 \
            rest = td_choose_##vectors(rest == 0, td_choose_##vectors(b < 0, -zero, zero), moved);           \
        }                                                                                                    \
        return td_plain_nans_##vectors(rest);                                                                \
    }
FLOAT_REMAINDER(floats, f)
FLOAT_REMAINDER(doubles, )
// NOLINTEND(bugprone-macro-parentheses)

#endif
