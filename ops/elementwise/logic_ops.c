// The ops that make masks or use them.
#include "ops/elementwise/rows.h"

#include <math.h>

// a > b is b < a, so it needs no loops of its own.
static bool swap_operands(td_context *context, const td_argument *arguments, td_map *map) {
    (void)context, (void)arguments;
    td_operand first = map->operands[0];
    map->operands[0] = map->operands[1];
    map->operands[1] = first;
    return true;
}

// Nothing equals NaN, so it stands in for an infinity that does not count.
#define IS_DETECTED(attribute, infinity)                                                                     \
    (int)(a == td_select_float(attributes.values[attribute] != 0, infinity, NAN))

#define TAKES_SIDES(set) TAKES_A_AND_B(set, "The left side.", "The right side.")
#define COMPARISON(sign, set, example)                                                                       \
    .summary = "Tests a " sign " b element by element. NaN gives false.", TAKES_SIDES(set),                  \
    GIVES_MASK("True where a " sign " b."), .flags = TD_COMPARES,                                            \
    EXAMPLE("{\"a\":[1,2,3],\"b\":2}", "bool", "[3]", example)

// clang-format off
#define OPS(ROW)                                                                                             \
    ROW(equal, 2, MASK, (ON_BOOLS(a == b), ON_WRAPPING(a == b), ON_FLOATS(a == b)), NULL,                    \
        COMPARISON("==", TD_ALL_DTYPES, "[false,true,false]"))                                               \
    ROW(less, 2, MASK, (ON_INTEGERS(a < b), ON_FLOATS(a < b)), NULL,                                         \
        COMPARISON("<", TD_NUMBERS, "[true,false,false]"))                                                   \
    ROW(less_or_equal, 2, MASK, (ON_INTEGERS(a <= b), ON_FLOATS(a <= b)), NULL,                              \
        COMPARISON("<=", TD_NUMBERS, "[true,true,false]"))                                                   \
    ROW(greater, 2, MASK, (ON_LOOPS_OF(less)), swap_operands,                                                \
        COMPARISON(">", TD_NUMBERS, "[false,false,true]"))                                                   \
    ROW(greater_or_equal, 2, MASK, (ON_LOOPS_OF(less_or_equal)), swap_operands,                              \
        COMPARISON(">=", TD_NUMBERS, "[false,true,true]"))                                                   \
    ROW(and, 2, MASK, (ON_BOOLS(a & b)), NULL,                                                               \
        .summary = "The logical and of two masks.",                                                          \
        TAKES_SIDES(TD_SET(TD_BOOL)), GIVES_MASK("True where both are true."),                               \
        EXAMPLE("{\"a\":[true,true,false],\"b\":[true,false,false]}", "bool", "[3]", "[true,false,false]"))  \
    ROW(or, 2, MASK, (ON_BOOLS(a | b)), NULL,                                                                \
        .summary = "The logical or of two masks.",                                                           \
        TAKES_SIDES(TD_SET(TD_BOOL)), GIVES_MASK("True where either is true."),                              \
        EXAMPLE("{\"a\":[true,true,false],\"b\":[true,false,false]}", "bool", "[3]", "[true,true,false]"))   \
    ROW(not, 1, MASK, (ON_BOOLS(a ^ 1)), NULL,                                                               \
        .summary = "Inverts a mask.",                                                                        \
        TAKES_X(TD_SET(TD_BOOL), "The mask."), GIVES_MASK("True where x is false."),                         \
        EXAMPLE("{\"x\":[true,false]}", "bool", "[2]", "[false,true]"))                                      \
    ROW(where, 3, SAME, (ON_MASKED_BITS(c ^ ((b ^ c) & -(__typeof__(b))a))), NULL,                           \
        .summary = "Chooses each element from one of two tensors. The three shapes broadcast.",              \
        .parameters = TD_PARAMETERS(                                                                         \
            TD_PARAMETER("condition", TD_TENSOR, "The mask.", .dtypes = TD_SET(TD_BOOL)),                    \
            OPERAND("a", TD_ALL_DTYPES, "The values where it is true."),                                     \
            OPERAND("b", TD_ALL_DTYPES, "The values where it is false, in the dtype of a.")),                \
        GIVES("The chosen elements.", .like = "a"), .flags = TD_MOVES,                                       \
        EXAMPLE("{\"condition\":[true,false,true],\"a\":[1,2,3],\"b\":0}", "int64", "[3]", "[1,0,3]"))       \
    ROW(xor, 2, MASK, (ON_BOOLS(a ^ b)), NULL,                                                               \
        .summary = "The exclusive or of two masks.",                                                         \
        TAKES_SIDES(TD_SET(TD_BOOL)), GIVES_MASK("True where just one is true."),                            \
        EXAMPLE("{\"a\":[true,true,false],\"b\":[true,false,false]}", "bool", "[3]", "[false,true,false]"))  \
    ROW(is_nan, 1, MASK, (ON_FLOATS(a != a)), NULL,                                                          \
        .summary = "Finds the NaNs.", TAKES_X(TD_FLOATS, "The numbers."), GIVES_MASK("True where x is NaN."),\
        .flags = TD_PREFERS_FLOAT, EXAMPLE("{\"x\":[1.5,\"NaN\"]}", "bool", "[2]", "[false,true]"))          \
    ROW(is_inf, 1, MASK, (ON_FLOATS(IS_DETECTED(0, -INFINITY) | IS_DETECTED(1, INFINITY))), NULL,            \
        .summary = "Finds the infinities.",                                                                  \
        .parameters = TD_PARAMETERS(                                                                         \
            OPERAND("x", TD_FLOATS, "The numbers."),                                                         \
            TD_PARAMETER("detect_negative", TD_BOOLEAN, "Whether -Infinity counts.", .fallback = "true"),    \
            TD_PARAMETER("detect_positive", TD_BOOLEAN, "Whether Infinity counts.", .fallback = "true")),    \
        GIVES_MASK("True where x is an infinity that counts."), .flags = TD_PREFERS_FLOAT,                   \
        EXAMPLE("{\"x\":[1.5,\"-Infinity\"]}", "bool", "[2]", "[false,true]"))
// clang-format on

#define FAMILY_BUILDS UP_TO_AVX2
DEFINE_FAMILY(td_family_logic, "Comparisons and masks", OPS)
