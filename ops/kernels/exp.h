// e^x within about 1 ulp, without branches, so that a loop around it is vectorised. It uses plain
// multiplications and additions alone, and so gives the same bits on every CPU.
#ifndef OPS_KERNELS_EXP_H
#define OPS_KERNELS_EXP_H

#include "ops/kernels/dispatch.h"
#include "tensord/half.h"

TD_INLINE uint64_t exp_double_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

TD_INLINE double exp_bits_double(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// `condition ? a : b` on the bits: gcc keeps a branch where either side may raise a floating-point flag.
TD_INLINE float td_select_float(bool condition, float a, float b) {
    uint32_t mask = -(uint32_t)condition;
    return td_bits_float((td_float_bits(a) & mask) | (td_float_bits(b) & ~mask));
}

TD_INLINE double td_select_double(bool condition, double a, double b) {
    uint64_t mask = -(uint64_t)condition;
    return exp_bits_double((exp_double_bits(a) & mask) | (exp_double_bits(b) & ~mask));
}

// e^x * 2^shift, which must be a normal number. With x = n ln 2 + r, it is a polynomial in r with n + shift
// added to its exponent. The first addition leaves n in the low bits, and n times ln 2's first part is exact.
TD_INLINE float exp_shifted_float(float x, int shift) {
    float rounded = x * 0x1.715476p0F + 0x1.8p23F;
    float n = rounded - 0x1.8p23F;
    float r = x - n * 0x1.62e4p-1F - n * 0x1.7f7d1cp-20F;
    float square = r * r;
    float tail =
        (0.49999994F + r * 0.16666521F) + square * ((0.04166839F + r * 0.00836871F) + square * 0.0013814613F);
    float power = 1 + (r + square * tail);
    return td_bits_float(td_float_bits(power) + ((td_float_bits(rounded) + (uint32_t)shift) << 23));
}

TD_INLINE double exp_shifted_double(double x, int shift) {
    double rounded = x * 0x1.71547652b82fep0 + 0x1.8p52;
    double n = rounded - 0x1.8p52;
    double r = x - n * 0x1.62e42feep-1 - n * 0x1.a39ef35793c76p-33;
    double square = r * r;
    double fourth = square * square;
    double low = (1.0 / 2 + r * (1.0 / 6)) + square * (1.0 / 24 + r * (1.0 / 120));
    double middle = (1.0 / 720 + r * (1.0 / 5040)) + square * (1.0 / 40320 + r * (1.0 / 362880));
    double high =
        (1.0 / 3628800 + r * (1.0 / 39916800)) + square * (1.0 / 479001600 + r * (1.0 / 6227020800));
    double power = 1 + (r + square * (low + fourth * (middle + fourth * high)));
    return exp_bits_double(exp_double_bits(power) + ((exp_double_bits(rounded) + (uint64_t)shift) << 52));
}

// The faster form, for x <= 0. NaN gives 0. What rounds to 0 is never computed, since underflow is slow.
TD_INLINE float td_exp_nonpositive_float(float x) {
    return td_select_float(x > -104, exp_shifted_float(x, 64), 0) * 0x1p-64F;
}

TD_INLINE double td_exp_nonpositive_double(double x) {
    return td_select_double(x > -746, exp_shifted_double(x, 64), 0) * 0x1p-64;
}

// Any x. NaN comes back as it is.
TD_INLINE float td_exp_float(float x) {
    float shifted = exp_shifted_float(td_select_float(x < 89, x, 89), x < 0 ? 64 : -64);
    float power = td_select_float(x > -104, shifted, 0) * td_select_float(x < 0, 0x1p-64F, 0x1p64F);
    return td_select_float(x != x, x, power);
}

TD_INLINE double td_exp_double(double x) {
    double shifted = exp_shifted_double(td_select_double(x < 710, x, 710), x < 0 ? 64 : -64);
    double power = td_select_double(x > -746, shifted, 0) * td_select_double(x < 0, 0x1p-64, 0x1p64);
    return td_select_double(x != x, x, power);
}

#endif
