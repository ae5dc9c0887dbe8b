// Functions of one float. Arithmetic limits their speed, not memory, so they have an AVX-512 build too.
#include "ops/elementwise/rows.h"
#include "ops/kernels/exp.h"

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

// clang-format off
#define OPS(ROW)                                                                                             \
    ROW(sigmoid, 1, SAME, (ON_FLOATS(TYPED(logistic)(a))), NULL,                                             \
        .summary = "The logistic function, element by element.",                                             \
        TAKES_X(TD_FLOATS, "The logits."), GIVES("1 / (1 + exp(-x))."), .flags = TD_PREFERS_FLOAT,           \
        EXAMPLE("{\"x\":[-1000,0,1000]}", "float64", "[3]", "[0.0,0.5,1.0]"))
// clang-format on

#define FAMILY_BUILDS UP_TO_AVX512
DEFINE_FAMILY(td_family_functions, "Functions", OPS)
