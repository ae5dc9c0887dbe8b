// The logarithm of a total, within about 1 ulp. As in exp.h, it has no branch and no fused operation, so a
// loop around it is vectorised and gives the same bits on every CPU.
#ifndef OPS_KERNELS_FOLD_LOG_H
#define OPS_KERNELS_FOLD_LOG_H

#include "ops/kernels/select.h"

#include <math.h>

// log(1 + f) for f from -0.3 to 0.42. It is 2 atanh(s) with s = f / (2 + f), arranged so that f, which is
// exact, is the largest term.
TD_INLINE double log_near_one(double f) {
    double s = f / (2 + f), z = s * s, w = z * z;
    double odd = 2.0 / 3 + w * (2.0 / 7 + w * (2.0 / 11 + w * (2.0 / 15 + w * (2.0 / 19))));
    double even = 2.0 / 5 + w * (2.0 / 9 + w * (2.0 / 13 + w * (2.0 / 17 + w * (2.0 / 21))));
    return f - s * (f - (z * odd + w * even));
}

// With x = m * 2^n and m within a factor of sqrt 2 from 1, it is n ln 2 + log m. A denormal is scaled up
// first.
TD_INLINE double fold_log(double x) {
    const uint64_t root_of_half = td_double_bits(M_SQRT1_2), fraction = ((uint64_t)1 << 52) - 1;
    bool is_tiny = x < 0x1p-1022;
    uint64_t bits =
        td_double_bits(x * td_select_double(is_tiny, 0x1p64, 1)) + td_double_bits(1) - root_of_half;
    double n = td_bits_double(bits >> 52 | td_double_bits(0x1p52)) -
               td_select_double(is_tiny, 0x1p52 + 1023 + 64, 0x1p52 + 1023);
    double m = td_bits_double((bits & fraction) + root_of_half);
    double result = n * 0x1.62e42feep-1 + (log_near_one(m - 1) + n * 0x1.a39ef35793c76p-33);
    result = td_select_double(x < INFINITY, result, x);
    return td_select_double(x > 0, result, td_select_double(x == 0, -INFINITY, NAN));
}

#endif
