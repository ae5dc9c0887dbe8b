// The float32 functions in which models spend most of their time. SLEEF carries extra digits for them, which
// without fused multiply-adds takes 2 to 10 times as long as these polynomials. It still gets the unusual
// lanes.
#ifndef OPS_KERNELS_MAP_FLOAT32_H
#define OPS_KERNELS_MAP_FLOAT32_H

#include "ops/kernels/elementary.h"
#include "ops/kernels/exp.h"

#include <float.h>

typedef uint32_t float_bits __attribute__((vector_size(MAP_VECTOR_BYTES)));

// `otherwise` is computed only if some lane needs it.
#define USUALLY(is_usual, y, otherwise)                                                                      \
    (MAP_ANY(~(is_usual)) ? td_choose_floats(is_usual, y, otherwise) : (y))

// NaN stays NaN.
TD_INLINE map_floats at_most(map_floats size, float limit) {
#if defined(TD_AVX2) && !defined(TD_AVX512)
    return _mm256_min_ps(_mm256_set1_ps(limit), size);
#else
    return td_choose_floats(size > limit, (map_floats){0} + limit, size);
#endif
}

// For an odd function, which is computed from |x|.
TD_INLINE map_floats with_sign_of(map_floats x, map_floats size) {
    return (map_floats)((float_bits)size | ((float_bits)x & 0x80000000));
}

// Adding it rounds a float to an integer n, and leaves the exponent of 2^n in the low bits.
#define EXPONENT_MAGIC (0x1.8p23F + 127)

// 2^n e^r, for |r| up to half of ln 2. `rounded` is n + EXPONENT_MAGIC.
TD_INLINE map_floats scaled_exp(map_floats rounded, map_floats r) {
    map_floats square = r * r;
    return (1 + (r + square * EXP_TAIL(r, square))) * (map_floats)((float_bits)rounded << 23);
}

TD_INLINE map_floats quick_exp_floats(map_floats x) {
    map_floats rounded = x * EXP_LOG2_E + EXPONENT_MAGIC, n = rounded - EXPONENT_MAGIC;
    map_floats y = scaled_exp(rounded, x - n * EXP_LN2_HIGH - n * EXP_LN2_LOW);
    return USUALLY(td_abs_floats(x) < 87, y, td_exp_floats(x));
}

// A minimax quotient of two polynomials, which has reached 1 at the limit.
TD_INLINE map_floats quick_tanh_floats(map_floats x) {
    map_floats a = at_most(td_abs_floats(x), 8.5F), z = a * a, square = z * z;
    map_floats above =
        (1 + z * 0.13422106F) + square * ((0.0035445748F + z * 2.1426906e-05F) + square * 1.4520683e-08F);
    map_floats below =
        (1 + z * 0.46755433F) + square * ((0.0260628F + z * 0.0003366195F) + square * 8.2461764e-07F);
    return with_sign_of(x, at_most(a * above / below, 1));
}

// It is 1 - (1 + v / 4)^-4, where v is a minimax polynomial. Written as t / (1 + t), it stays precise near 0.
TD_INLINE map_floats quick_erf_floats(map_floats x) {
    map_floats a = at_most(td_abs_floats(x), 4.25F), square = a * a, fourth = square * square;
    map_floats low = (0.12837912F + a * 0.79578532F) + square * (0.29712264F + a * 0.088352152F);
    map_floats middle = (0.026578964F + a * 0.018520724F) + square * (-0.008725426F + a * 0.0073486432F);
    map_floats high = -0.002226338F + a * 0.00039464152F;
    map_floats v = a + a * (low + fourth * (middle + fourth * high));
    map_floats t = v + v * v * (0.375F + v * (0.0625F + v * 0.00390625F));
    return with_sign_of(x, t / (1 + t));
}

// x is 2^`exponent` (1 + `excess`), where the second factor lies within a factor of the root of 2 from 1.
typedef struct {
    map_floats exponent, excess;
} split_float;

TD_INLINE td_mask_of_floats is_positive_normal(map_floats x) {
    return (x >= FLT_MIN) & (x <= FLT_MAX);
}

TD_INLINE split_float split_near_one(map_floats x) {
    float_bits exponent = ((float_bits)x - td_float_bits(0.70710678F)) & 0xFF800000;
    return (split_float){__builtin_convertvector((td_mask_of_floats)exponent >> 23, map_floats),
                         (map_floats)((float_bits)x - exponent) - 1};
}

// log(x) + small, for a positive normal x. With s = f / (2 + f), log(1 + f) is the series of 2 atanh(s),
// whose first term 2s is f - sf.
TD_INLINE map_floats log_plus(map_floats x, map_floats small) {
    split_float parts = split_near_one(x);
    map_floats f = parts.excess, s = f / (2 + f), z = s * s;
    map_floats rest = z * ((2.0F / 3 + z * (2.0F / 5)) + z * z * (2.0F / 7 + z * (2.0F / 9)));
    return parts.exponent * EXP_LN2_HIGH + (f - (s * (f - rest) - (parts.exponent * EXP_LN2_LOW + small)));
}

TD_INLINE map_floats quick_log_floats(map_floats x) {
    return USUALLY(is_positive_normal(x), log_plus(x, (map_floats){0}), td_log_floats(x));
}

// What rounding takes from 1 + x is given back, times the logarithm's slope.
TD_INLINE map_floats quick_log1p_floats(map_floats x) {
    map_floats sum = 1 + x;
    map_floats y = td_choose_floats(sum == 1, x, log_plus(sum, (x - (sum - 1)) / sum));
    return USUALLY(is_positive_normal(sum), y, td_log_floats(sum));
}

// As many doubles as map_floats has floats.
typedef double wide_floats __attribute__((vector_size(2 * MAP_VECTOR_BYTES)));
#define WIDENED(floats) __builtin_convertvector(floats, wide_floats)

// 2^(b log2 a), by the series of atanh and of exp. The exponent needs more digits than the result, so it is a
// double.
TD_INLINE map_floats quick_pow_floats(map_floats a, map_floats b) {
    split_float parts = split_near_one(a);
    wide_floats f = WIDENED(parts.excess), s = f / (2 + f), z = s * s, square = z * z;
    wide_floats series =
        (1 + z * (1.0 / 3)) + square * ((1.0 / 5 + z * (1.0 / 7)) + square * (1.0 / 9 + z * (1.0 / 11)));
    wide_floats exponent = WIDENED(b) * (WIDENED(parts.exponent) + s * (2 * M_LOG2E) * series);
    map_floats rough = __builtin_convertvector(exponent, map_floats), rounded = rough + EXPONENT_MAGIC;
    map_floats r =
        __builtin_convertvector((exponent - WIDENED(rounded - EXPONENT_MAGIC)) * M_LN2, map_floats);
    map_floats y = scaled_exp(rounded, r);
    return USUALLY(is_positive_normal(a) & (td_abs_floats(rough) < 125), y, SLEEF_FOR_floats(pow, u10)(a, b));
}

#endif
