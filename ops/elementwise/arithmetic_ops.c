// cast, the four operations, mod, and the ops that limit a number.
#include "ops/elementwise/rows.h"
#include "ops/kernels/map_remainder.h"

#include <math.h>

static bool prepare_cast(td_context *context, const td_argument *arguments, td_map *map) {
    (void)context;
    map->cast_to = (td_dtype)arguments[1].integer;
    return true;
}

// Of two NaNs the CPU keeps the first, and a compiler may swap the operands of + and *. So this chooses.
#define NAN_OF_A_OR(result) TYPED(td_select)(a != a, a, result)

// Vectors divide only floats. A quotient of 8- or 16-bit integers never rounds across an integer.
TD_INLINE int32_t divide_short(float a, float b) {
    return (int32_t)(a / b);
}

// The least integer divided by -1 would trap, so it is negated instead, and wraps.
TD_INLINE uint32_t divide_int32(int32_t a, int32_t b) {
    return b == -1 ? -(uint32_t)a : (uint32_t)(a / b);
}

TD_INLINE uint64_t divide_int64(int64_t a, int64_t b) {
    return b == -1 ? -(uint64_t)a : (uint64_t)(a / b);
}

// clang-format off
#define QUOTIENT _Generic(a, int32_t: divide_int32(a, b), int64_t: divide_int64(a, b),                       \
                          uint32_t: a / b, uint64_t: a / b, default: divide_short(a, b))
// clang-format on

static bool check_divisors(td_context *context, const td_map *map) {
    extern const td_op td_op_equal;
    static const uint64_t zeros[MAP_BLOCK];
    const td_tensor *b = map->operands[1].tensor;
    map_fn *equal = td_elementwise_loop(context, &td_op_equal, b->dtype);
    for (size_t at = 0; at < b->count; at += MAP_BLOCK) {
        uint8_t is_zero[MAP_BLOCK];
        size_t count = TD_MIN(MAP_BLOCK, b->count - at);
        const char *divisors = (const char *)b->data + at * td_dtype_size(b->dtype);
        equal(is_zero, (const void *[]){divisors, zeros, NULL, &map->attributes}, count);
        const uint8_t *zero = memchr(is_zero, 1, count);
        if (zero) {
            return td_invalid(
                context,
                "`b`%s is 0, and %s cannot be divided by zero; cast to a float to get infinity or NaN",
                b->rank ? td_position_text(b, at + (size_t)(zero - is_zero)).text : "",
                td_dtype_name(b->dtype));
        }
        if (!td_keep_going(context)) {
            return false;
        }
    }
    return true;
}

static bool prepare_div(td_context *context, const td_argument *arguments, td_map *map) {
    (void)context;
    const td_tensor *a = &arguments[0].tensor;
    map->check = td_dtype_in(a->dtype, TD_INTEGERS) && a->count > 0 ? check_divisors : NULL;
    return true;
}

#define REMAINDER_TRUNCATES (attributes.values[0] != 0)

// NaN wins, as in NumPy.
#define B_IF(wins) TYPED(td_select)((wins) | (b != b), b, a)
#define TAKES_SERIES                                                                                         \
    .parameters = TD_PARAMETERS(TD_PARAMETER("x", TD_TENSORS,                                                \
                                             "One or more tensors of one dtype, whose shapes broadcast.",    \
                                             .typing = TD_SHARED_DTYPE, .dtypes = TD_NUMERIC))

// A NaN in any of the three gives NaN, as in NumPy.
#define CLAMP(type)                                                                                          \
    TD_INLINE type clamp_##type(type x, type low, type high) {                                               \
        type raised = td_select_##type((x < low) | (low != low), low, x);                                    \
        return td_select_##type((raised > high) | (high != high), high, raised);                             \
    }
CLAMP(float)
CLAMP(double)

// Gives the bound rank 0. One that is left out is `infinity`, which a cast turns into the end of the range.
static bool prepare_bound(td_context *context, const td_argument *arguments, int at, double infinity,
                          td_map *map) {
    td_tensor *bound = &map->substitutes[at];
    map->operands[at].tensor = bound;
    if (arguments[at].present) {
        *bound = arguments[at].tensor;
        bound->rank = 0;
        return bound->count == 1 ||
               td_invalid(context,
                          "%s has shape %s but must be one number; where takes a bound for each element",
                          arguments[at].name, td_tensor_shape_text(&arguments[at].tensor).text);
    }
    td_dtype dtype = arguments[0].tensor.dtype;
    if (dtype == TD_FLOAT64) {
        return td_tensor_from(context, dtype, 0, NULL, &infinity, bound);
    }
    if (!td_tensor_new(context, dtype, 0, NULL, bound)) {
        return false;
    }
    cast_kernels(context)->convert(dtype, bound->data, TD_FLOAT64, &infinity, 1);
    return true;
}

static bool prepare_clip(td_context *context, const td_argument *arguments, td_map *map) {
    return prepare_bound(context, arguments, 1, -INFINITY, map) &&
           prepare_bound(context, arguments, 2, INFINITY, map);
}

#define BOUND(name, summary)                                                                                 \
    TD_PARAMETER(name, TD_TENSOR, summary, .typing = TD_FOLLOWS_DTYPE, .optional = true)

// clang-format off
#define OPS(ROW)                                                                                             \
    ROW(cast, 1, SAME, (ON_NOTHING), prepare_cast,                                                           \
        .summary = "Converts to another dtype. Integers wrap; a float to an integer truncates and "          \
                   "saturates, and NaN gives 0.",                                                            \
        .parameters = TD_PARAMETERS(                                                                         \
            TD_PARAMETER("x", TD_TENSOR, "Any tensor."),                                                     \
            TD_PARAMETER("to", TD_DTYPE, "The dtype of the result."),                                        \
            TD_PARAMETER("saturate", TD_BOOLEAN, "No effect: ONNX applies it only to 8-bit floats.",         \
                         .fallback = "true")),                                                               \
        GIVES("The converted elements, in the shape of x.", .like = "to"),                                   \
        EXAMPLE("{\"x\":[-1.5,2.9,300],\"to\":\"uint8\"}", "uint8", "[3]", "[0,2,255]"))                     \
    ROW(add, 2, SAME, (ON_WRAPPING(a + b), ON_FLOATS(NAN_OF_A_OR(a + b))), NULL,                             \
        .summary = "Adds element by element. Integers wrap.",                                                \
        TAKES_A_AND_B(TD_NUMBERS, "The first term.", "The second term."),                                    \
        GIVES("a + b."), .flags = TD_ARITHMETIC | TD_READS_IN_PLACE,                                         \
        EXAMPLE("{\"a\":[[1,2],[3,4]],\"b\":[10,20]}", "int64", "[2,2]", "[[11,22],[13,24]]"))               \
    ROW(sub, 2, SAME, (ON_WRAPPING(a - b), ON_FLOATS(a - b)), NULL,                                          \
        .summary = "Subtracts element by element. Integers wrap.",                                           \
        TAKES_A_AND_B(TD_NUMBERS, "What to subtract from.", "What to subtract."),                            \
        GIVES("a - b."), .flags = TD_ARITHMETIC | TD_READS_IN_PLACE,                                         \
        EXAMPLE("{\"a\":[[1,2],[3,4]],\"b\":[1,2]}", "int64", "[2,2]", "[[0,0],[2,2]]"))                     \
    ROW(mul, 2, SAME, (ON_WRAPPING(1U * a * b), ON_FLOATS(NAN_OF_A_OR(a * b))), NULL,                        \
        .summary = "Multiplies element by element. Integers wrap.",                                          \
        TAKES_A_AND_B(TD_NUMBERS, "The first factor.", "The second factor."),                                \
        GIVES("a * b."), .flags = TD_ARITHMETIC | TD_READS_IN_PLACE,                                         \
        EXAMPLE("{\"a\":[1,2,3],\"b\":0.5}", "float64", "[3]", "[0.5,1.0,1.5]"))                             \
    ROW(div, 2, SAME, (ON_INTEGERS(QUOTIENT), ON_FLOATS(a / b)), prepare_div,                                \
        .summary = "Divides element by element. Integer division truncates, and by zero is an error.",       \
        TAKES_A_AND_B(TD_NUMBERS, "The dividend.", "The divisor."),                                          \
        GIVES("a / b."), .flags = TD_ARITHMETIC | TD_PREFERS_FLOAT,                                          \
        EXAMPLE("{\"a\":[1,2,3],\"b\":2}", "float64", "[3]", "[0.5,1.0,1.5]"))                               \
    ROW(clip, 3, SAME, (ON_INTEGERS(TD_MIN(TD_MAX(a, b), c)), ON_FLOATS(TYPED(clamp)(a, b, c))),             \
        prepare_clip, .summary = "Limits every element to a range. NaN stays NaN.",                          \
        .parameters = TD_PARAMETERS(                                                                         \
            OPERAND("x", TD_NUMBERS, "The numbers."),                                                        \
            BOUND("min", "The lower bound: one number, in the dtype of x."),                                 \
            BOUND("max", "The upper bound, likewise. It wins where it is below min.")),                      \
        GIVES("min(max(x, min), max)."), .flags = TD_COMPARES | TD_MOVES,                                    \
        EXAMPLE("{\"x\":[-5,3,9],\"min\":0,\"max\":6}", "int64", "[3]", "[0,3,6]"))                          \
    ROW(min, 2, SAME, (ON_BOOLS(a & b), ON_INTEGERS(TD_MIN(a, b)), ON_FLOATS(B_IF(b < a))), NULL,            \
        .summary = "The least of several tensors, element by element. NaN wins.",                            \
        TAKES_SERIES, GIVES("The least elements."), .flags = TD_COMPARES | TD_MOVES,                         \
        EXAMPLE("{\"x0\":[1,5,9],\"x1\":[4,4,7]}", "int64", "[3]", "[1,4,7]"))                               \
    ROW(max, 2, SAME, (ON_BOOLS(a | b), ON_INTEGERS(TD_MAX(a, b)), ON_FLOATS(B_IF(b > a))), NULL,            \
        .summary = "The greatest of several tensors, element by element. NaN wins.",                         \
        TAKES_SERIES, GIVES("The greatest elements."), .flags = TD_COMPARES | TD_MOVES,                      \
        EXAMPLE("{\"x0\":[1,5,9],\"x1\":[4,4,7]}", "int64", "[3]", "[4,5,9]"))                               \
    ROW(mod, 2, SAME, (ON_INTEGERS(INTEGER_REMAINDER(a, b, REMAINDER_TRUNCATES)),                            \
                       ON_VECTORS(VECTORED(remainder)(a, b, REMAINDER_TRUNCATES))), prepare_div,             \
        .summary = "The remainder of a division. Dividing integers by zero is an error.",                    \
        .parameters = TD_PARAMETERS(                                                                         \
            OPERAND("a", TD_NUMBERS, "The dividend."),                                                       \
            OPERAND("b", TD_NUMBERS, "The divisor. It has the dtype of a, and the two shapes broadcast."),   \
            TD_PARAMETER("fmod", TD_BOOLEAN, "Gives the result the sign of a, as C does, and not that of "   \
                         "b, as Python does.", .fallback = "false")),                                        \
        GIVES("a % b."), .flags = TD_ARITHMETIC,                                                             \
        EXAMPLE("{\"a\":[-4,4,5],\"b\":3}", "int64", "[3]", "[2,1,2]"))
// clang-format on

#define FAMILY_BUILDS UP_TO_AVX2
DEFINE_FAMILY(td_family_arithmetic, "Arithmetic", OPS)
