// The elementary functions. Arithmetic limits their speed, not memory, so they have an AVX-512 build too.
#include "ops/elementwise/rows.h"
#include "ops/kernels/exp.h"
#include "ops/kernels/map_power.h"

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

// SLEEF's log1p overflows near the largest double, where adding 1 changes nothing.
TD_INLINE map_doubles td_log1p_doubles(map_doubles a) {
    map_doubles y = td_plain_nans_doubles(SLEEF_FOR_doubles(log1p, u10)(a));
    return MAP_ANY(a > 0x1p80) ? td_choose_doubles(a > 0x1p80, td_log_doubles(a), y) : y;
}

// clang-format off
#define QUICK(name) _Generic(a, map_floats: quick_##name##_floats, map_doubles: td_##name##_doubles)
// clang-format on

// max(a, 0) + log1p(e^-|a|), in which nothing can overflow.
#define SOFTPLUS                                                                                             \
    (VECTORED(td_choose)(a <= 0, (__typeof__(a)){0}, a) + QUICK(log1p)(QUICK(exp)(-VECTORED(td_abs)(a))))

// The narrowest dtype with a loop that holds both operands of a power.
static td_dtype dtype_for_power(td_dtype base, td_dtype exponent) {
    const td_dtype_set both = TD_SET(base) | TD_SET(exponent);
    const td_dtype_set fit_float32 = TD_HALVES | TD_SET(TD_FLOAT32) | TD_SET(TD_INT8) | TD_SET(TD_UINT8) |
                                     TD_SET(TD_INT16) | TD_SET(TD_UINT16);
    if (base == exponent) {
        return base;
    }
    if (!(both & TD_FLOATS)) {
        return td_dtype_in(exponent, TD_SIGNED) ? TD_INT64 : TD_UINT64;
    }
    return both & ~fit_float32 ? TD_FLOAT64 : TD_FLOAT32;
}

static bool adopt_dtype(td_context *context, td_map *map, int at, td_dtype dtype) {
    const td_operand untyped = map->operands[at];
    map->operands[at].tensor = &map->substitutes[at];
    return td_tensor_convert_untyped(context, untyped.name, untyped.tensor, dtype, &map->substitutes[at]);
}

// The operands' dtypes may differ, so the binder cannot give an untyped number the dtype of the other one.
static bool prepare_pow(td_context *context, const td_argument *arguments, td_map *map) {
    td_dtype base = arguments[0].tensor.dtype, exponent = arguments[1].tensor.dtype;
    bool is_float_exponent = td_dtype_in(exponent, TD_FLOATS);
    if (td_value_is_untyped(arguments[0].value) && is_float_exponent) {
        return adopt_dtype(context, map, 0, exponent);
    }
    if (td_value_is_untyped(arguments[1].value) && (td_dtype_in(base, TD_FLOATS) || !is_float_exponent)) {
        return adopt_dtype(context, map, 1, base);
    }
    map->compute_in = dtype_for_power(base, exponent);
    map->cast_to = base;
    return true;
}

#define ON_INTEGER_POWERS (INTEGER_POWER_LOOPS, INTEGER_ENTRIES, 0)
// clang-format off
#define ROOT _Generic(a, float: sqrtf, double: sqrt)(a)
// clang-format on

#define FUNCTION(text, x_summary, result, x, y)                                                              \
    .summary = (text), TAKES_X(TD_FLOATS, x_summary), GIVES(result), .flags = TD_PREFERS_FLOAT,              \
    EXAMPLE("{\"x\":" x "}", "float64", "[2]", y)
#define OF_NUMBERS(text, ...) FUNCTION(text, "The numbers.", __VA_ARGS__)
#define OF_ANGLES(text, ...) FUNCTION(text, "The angles, in radians.", __VA_ARGS__)

// clang-format off
#define OPS(ROW)                                                                                             \
    ROW(sigmoid, 1, SAME, (ON_FLOATS(TYPED(logistic)(a))), NULL,                                             \
        .summary = "The logistic function, element by element.",                                             \
        TAKES_X(TD_FLOATS, "The logits."), GIVES("1 / (1 + exp(-x))."), .flags = TD_PREFERS_FLOAT,           \
        EXAMPLE("{\"x\":[-1000,0,1000]}", "float64", "[3]", "[0.0,0.5,1.0]"))                                \
    ROW(sqrt, 1, SAME, (ON_FLOATS(ROOT)), NULL,                                                              \
        OF_NUMBERS("The square root. A negative number gives NaN.", "The roots.", "[4,9]", "[2.0,3.0]"))     \
    ROW(reciprocal, 1, SAME, (ON_FLOATS(1 / a)), NULL,                                                       \
        OF_NUMBERS("Divides 1 by each number.", "1 / x.", "[4,-2]", "[0.25,-0.5]"))                          \
    ROW(pow, 2, SAME, (ON_INTEGER_POWERS, ON_VECTORS(VECTORED(power)(a, b))), prepare_pow,                   \
        .summary = "Raises to a power, element by element. Integers wrap.",                                  \
        .parameters = TD_PARAMETERS(                                                                         \
            OPERAND("a", TD_NUMBERS, "The base."),                                                           \
            TD_PARAMETER("b", TD_TENSOR, "The exponent. Its dtype may differ from that of a, and the two "   \
                         "shapes broadcast.", .dtypes = TD_NUMBERS)),                                        \
        GIVES("a to the power of b."),                                                                       \
        EXAMPLE("{\"a\":{\"dtype\":\"float32\",\"data\":[1,2,3]},\"b\":2}", "float32", "[3]",                \
                "[1.0,4.0,9.0]"))                                                                            \
    ROW(exp, 1, SAME, (ON_VECTORS(QUICK(exp)(a))), NULL,                                                     \
        OF_NUMBERS("The exponential function.", "e to the power of x.",                                      \
                   "[0,2]", "[1.0,7.38905609893065]"))                                                       \
    ROW(log, 1, SAME, (ON_VECTORS(QUICK(log)(a))), NULL,                                                     \
        OF_NUMBERS("The natural logarithm. A negative number gives NaN.", "The logarithms.",                 \
                   "[1,2]", "[0.0,0.6931471805599453]"))                                                     \
    ROW(log1p, 1, SAME, (ON_VECTORS(QUICK(log1p)(a))), NULL,                                                 \
        OF_NUMBERS("The logarithm of 1 + x, precise for tiny x too.", "log(1 + x).",                         \
                   "[0,1]", "[0.0,0.6931471805599453]"))                                                     \
    ROW(softplus, 1, SAME, (ON_VECTORS(VECTORED(td_plain_nans)(SOFTPLUS))), NULL,                            \
        OF_NUMBERS("A smooth relu, which never overflows.", "log(1 + exp(x)).",                              \
                   "[0,1000]", "[0.6931471805599453,1000.0]"))                                               \
    ROW(tanh, 1, SAME, (ON_VECTORS(QUICK(tanh)(a))), NULL,                                                   \
        OF_NUMBERS("The hyperbolic tangent.", "Numbers from -1 to 1.",                                       \
                   "[0,1]", "[0.0,0.7615941559557649]"))                                                     \
    ROW(erf, 1, SAME, (ON_VECTORS(QUICK(erf)(a))), NULL,                                                     \
        OF_NUMBERS("The error function.", "Numbers from -1 to 1.",                                           \
                   "[0,1]", "[0.0,0.8427007929497149]"))                                                     \
    ROW(sin, 1, SAME, (ON_VECTORS(VECTORED(td_sin)(a))), NULL,                                               \
        OF_ANGLES("The sine.", "Numbers from -1 to 1.",                                                      \
                  "[0,1]", "[0.0,0.8414709848078965]"))                                                      \
    ROW(cos, 1, SAME, (ON_VECTORS(VECTORED(td_cos)(a))), NULL,                                               \
        OF_ANGLES("The cosine.", "Numbers from -1 to 1.",                                                    \
                  "[0,1]", "[1.0,0.5403023058681398]"))                                                      \
    ROW(tan, 1, SAME, (ON_VECTORS(VECTORED(td_tan)(a))), NULL,                                               \
        OF_ANGLES("The tangent.", "sin(x) / cos(x).",                                                        \
                  "[0,1]", "[0.0,1.5574077246549023]"))                                                      \
    ROW(asin, 1, SAME, (ON_VECTORS(VECTORED(td_asin)(a))), NULL,                                             \
        OF_NUMBERS("The inverse sine. Beyond -1 and 1 it gives NaN.", "Radians from -pi/2 to pi/2.",         \
                   "[0,1]", "[0.0,1.5707963267948966]"))                                                     \
    ROW(acos, 1, SAME, (ON_VECTORS(VECTORED(td_acos)(a))), NULL,                                             \
        OF_NUMBERS("The inverse cosine. Beyond -1 and 1 it gives NaN.", "Radians from 0 to pi.",             \
                   "[1,-1]", "[0.0,3.141592653589793]"))                                                     \
    ROW(atan, 1, SAME, (ON_VECTORS(VECTORED(td_atan)(a))), NULL,                                             \
        OF_NUMBERS("The inverse tangent.", "Radians from -pi/2 to pi/2.",                                    \
                   "[0,1]", "[0.0,0.7853981633974483]"))
// clang-format on

#define FAMILY_BUILDS UP_TO_AVX512
DEFINE_FAMILY(td_family_functions, "Functions", OPS)
