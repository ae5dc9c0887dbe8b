#include "ops/kernels/exp.h"
#include "ops/kernels/map_loops.h"

#include <math.h>

// With x = r - n ln 2, e^-x is 2^n (even - r) / (even + r), where `even` is r coth(r / 2). So the sigmoid's
// own division also finishes the exponential. Both its sides are scaled by 2^-32, which keeps 2^n in range.
TD_INLINE float logistic_float(float a) {
    const float magic = 0x1.8p23F - 32;
    // What rounds to 0 is never computed, since underflow is slow.
    bool vanishes = a < -104;
    float x = td_select_float(vanishes, 0, td_select_float(a > 20, 20, a));
    float rounded = magic - x * EXP_LOG2_E;
    float n = rounded - magic;
    float r = x + n * EXP_LN2_HIGH + n * EXP_LN2_LOW;
    float square = r * r;
    float even = 2 + square * (0.1666663F - square * 0.0027675F);
    float above = (even + r) * td_select_float(vanishes, 0, 0x1p-32F);
    return above / (above + td_bits_float(td_float_bits(even - r) + (td_float_bits(rounded) << 23)));
}

// e^-|a| cannot overflow, and keeps the precision of tiny results.
TD_INLINE double logistic_double(double a) {
    double power = td_exp_nonpositive_double(-fabs(a));
    return td_select_double(a != a, a, td_select_double(a < 0, power, 1) / (1 + power));
}

MAP_LOOP(sigmoid_f32, 1, float, float, float, logistic_float(a))
MAP_LOOP(sigmoid_f64, 1, double, double, double, logistic_double(a))
MAP_HALVES(sigmoid, 1, true)

const sigmoid_table TD_KERNELS(sigmoid_kernels) = {{MAP_FLOAT_ENTRIES(sigmoid)}};
