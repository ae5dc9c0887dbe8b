// The ops that look at a number's sign, or round it.
#include "ops/elementwise/rows.h"

#include <math.h>

// From `whole` on, every float is an integer, so adding it rounds to one, with ties to even. Unlike the C
// library's functions, these are vectorised in every build.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define ROUNDINGS(type, suffix, whole)                                                                       \
    TD_INLINE type nearest_##type(type a) {                                                                  \
        type size = fabs##suffix(a);                                                                         \
        return copysign##suffix(td_select_##type(size < (whole), size + (whole) - (whole), size), a);        \
    }                                                                                                        \
    TD_INLINE type downward_##type(type a) {                                                                 \
        type nearest = nearest_##type(a);                                                                    \
        return copysign##suffix(nearest - td_select_##type(nearest > a, 1, 0), a);                           \
    }                                                                                                        \
    TD_INLINE type upward_##type(type a) {                                                                   \
        return -downward_##type(-a);                                                                         \
    }
ROUNDINGS(float, f, 0x1p23F)
ROUNDINGS(double, , 0x1p52)
// NOLINTEND(bugprone-macro-parentheses)

// Integers have no loop, and a cast to their own dtype passes them on.
static bool keep_integers(td_context *context, const td_argument *arguments, td_map *map) {
    (void)context;
    td_dtype dtype = arguments[0].tensor.dtype;
    map->cast_to = td_dtype_in(dtype, TD_INTEGERS) ? dtype : TD_DTYPE_COUNT;
    return true;
}

// `a < 0` would draw a warning for the unsigned dtypes.
#define IS_NEGATIVE ((a < 1) & (a != 0))
#define FLOAT_SIGN TYPED(td_select)(a != a, a, TYPED(td_select)(a > 0, 1, TYPED(td_select)(a < 0, -1, 0)))
#define LEAKY TYPED(td_select)(a < 0, a * (__typeof__(a))attributes.values[0], a)
// clang-format off
#define INTEGER_SIZE (IS_NEGATIVE ? _Generic(a, int64_t: -(uint64_t)a, default: -(uint32_t)a) : 0ULL + a)
#define FLOAT_SIZE _Generic(a, float: fabsf, double: fabs)(a)
// clang-format on

#define ON_NUMBERS(text, result) .summary = (text), TAKES_X(TD_NUMBERS, "The numbers."), GIVES(result)
#define ROUNDS(how, example)                                                                                 \
    ON_NUMBERS("Rounds " how ".", "Whole numbers, in the dtype of x."),                                      \
        EXAMPLE("{\"x\":[-1.5,0.5,1.5,2.5]}", "float64", "[4]", example)

// clang-format off
#define OPS(ROW)                                                                                             \
    ROW(abs, 1, SAME, (ON_INTEGERS(INTEGER_SIZE), ON_FLOATS(FLOAT_SIZE)), NULL,                              \
        ON_NUMBERS("The absolute value. The least integer wraps to itself.", "x without its sign."),         \
        EXAMPLE("{\"x\":[-2,0,3]}", "int64", "[3]", "[2,0,3]"))                                              \
    ROW(neg, 1, SAME, (ON_WRAPPING(-a), ON_FLOATS(-a)), NULL,                                                \
        ON_NUMBERS("Changes the sign. Integers wrap.", "-x."),                                               \
        EXAMPLE("{\"x\":[-2,0,3]}", "int64", "[3]", "[2,0,-3]"))                                             \
    ROW(sign, 1, SAME, (ON_INTEGERS((a > 0) - IS_NEGATIVE), ON_FLOATS(FLOAT_SIGN)), NULL,                    \
        ON_NUMBERS("The sign of each number. NaN stays NaN.", "-1, 0 or 1."),                                \
        EXAMPLE("{\"x\":[-2,0,3]}", "int64", "[3]", "[-1,0,1]"))                                             \
    ROW(relu, 1, SAME, (ON_INTEGERS(TD_MAX(a, 0)), ON_FLOATS(TYPED(td_select)(a <= 0, 0, a))), NULL,         \
        ON_NUMBERS("Replaces negative numbers with zero. NaN stays NaN.", "max(x, 0)."),                     \
        EXAMPLE("{\"x\":[-2,0,3]}", "int64", "[3]", "[0,0,3]"))                                              \
    ROW(leaky_relu, 1, SAME, (ON_FLOATS(LEAKY)), NULL,                                                       \
        .summary = "Scales the negative numbers.",                                                           \
        .parameters = TD_PARAMETERS(                                                                         \
            OPERAND("x", TD_FLOATS, "The numbers."),                                                         \
            TD_PARAMETER("alpha", TD_REAL, "The slope below zero.", .fallback = "0.01")),                    \
        GIVES("alpha * x where x is negative, and otherwise x."), .flags = TD_PREFERS_FLOAT,                 \
        EXAMPLE("{\"x\":[-2,0,3],\"alpha\":0.25}", "float64", "[3]", "[-0.5,0.0,3.0]"))                      \
    ROW(floor, 1, SAME, (ON_FLOATS(TYPED(downward)(a))), keep_integers, ROUNDS("down", "[-2.0,0.0,1.0,2.0]"))\
    ROW(ceil, 1, SAME, (ON_FLOATS(TYPED(upward)(a))), keep_integers, ROUNDS("up", "[-1.0,1.0,2.0,3.0]"))     \
    ROW(round, 1, SAME, (ON_FLOATS(TYPED(nearest)(a))), keep_integers,                                       \
        ROUNDS("to the nearest integer, with ties to even", "[-2.0,0.0,2.0,2.0]"))
// clang-format on

#define FAMILY_BUILDS UP_TO_AVX2
DEFINE_FAMILY(td_family_signs, "Signs and rounding", OPS)
