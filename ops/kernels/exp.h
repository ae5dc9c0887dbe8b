// e^x for x <= 0, within about 1 ulp, without branches, so that a loop around it is vectorised. It uses plain
// multiplications and additions alone, and so gives the same bits on every CPU.
#ifndef OPS_KERNELS_EXP_H
#define OPS_KERNELS_EXP_H

#include "ops/kernels/select.h"

// For float. ln 2 is split so that an exponent times its first part is exact.
#define EXP_LOG2_E 0x1.715476p0F
#define EXP_LN2_HIGH 0x1.62e4p-1F
#define EXP_LN2_LOW 0x1.7f7d1cp-20F
// (e^r - 1 - r) / r^2, for |r| up to half of ln 2.
#define EXP_TAIL(r, square)                                                                                  \
    ((0.49999994F + (r)*0.16666521F) + (square) * ((0.04166839F + (r)*0.00836871F) + (square)*0.0013814613F))

// e^x * 2^64, which must be a normal number. With x = n ln 2 + r, it is a polynomial in r with n + 64 added
// to its exponent. The first addition leaves n + 64 in the low bits.
TD_INLINE float exp_shifted_float(float x) {
    const float magic = 0x1.8p23F + 64;
    float rounded = x * EXP_LOG2_E + magic;
    float n = rounded - magic;
    float r = x - n * EXP_LN2_HIGH - n * EXP_LN2_LOW;
    float square = r * r;
    float power = 1 + (r + square * EXP_TAIL(r, square));
    return td_bits_float(td_float_bits(power) + (td_float_bits(rounded) << 23));
}

TD_INLINE double exp_shifted_double(double x) {
    const double magic = 0x1.8p52 + 64;
    double rounded = x * 0x1.71547652b82fep0 + magic;
    double n = rounded - magic;
    double r = x - n * 0x1.62e42feep-1 - n * 0x1.a39ef35793c76p-33;
    double square = r * r;
    double fourth = square * square;
    double low = (1.0 / 2 + r * (1.0 / 6)) + square * (1.0 / 24 + r * (1.0 / 120));
    double middle = (1.0 / 720 + r * (1.0 / 5040)) + square * (1.0 / 40320 + r * (1.0 / 362880));
    double high =
        (1.0 / 3628800 + r * (1.0 / 39916800)) + square * (1.0 / 479001600 + r * (1.0 / 6227020800));
    double power = 1 + (r + square * (low + fourth * (middle + fourth * high)));
    return td_bits_double(td_double_bits(power) + (td_double_bits(rounded) << 52));
}

// For x <= 0. NaN gives 0. What rounds to 0 is never computed, since underflow is slow.
TD_INLINE float td_exp_nonpositive_float(float x) {
    return td_select_float(x > -104, exp_shifted_float(x), 0) * 0x1p-64F;
}

TD_INLINE double td_exp_nonpositive_double(double x) {
    return td_select_double(x > -746, exp_shifted_double(x), 0) * 0x1p-64;
}

#endif
