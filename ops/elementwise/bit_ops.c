// The ops on the bits of integers.
#include "ops/elementwise/rows.h"

// In C a shift by the width or more is undefined, and so is one of a negative number to the left.
// Here a negative count is a huge one, and a huge one moves every bit out.
#define WIDTH (8 * (unsigned)sizeof a)
// clang-format off
#define UNSIGNED(x) _Generic(x, int64_t: (uint64_t)(x), uint64_t: (x), default: (uint32_t)(x))
// clang-format on
#define SHIFTED_LEFT (UNSIGNED(a) << TD_MIN(UNSIGNED(b), WIDTH - 1) << (UNSIGNED(b) >= WIDTH))
#define SHIFTED_RIGHT UNSIGNED(a >> TD_MIN(UNSIGNED(b), WIDTH - 1) >> (UNSIGNED(b) >= WIDTH))

static const char *const directions[] MAP_UNUSED = {"left", "right", NULL};

#define BITWISE(word, example)                                                                               \
    .summary = "The " word " of each pair of bits.",                                                         \
    TAKES_A_AND_B(TD_WHOLE, "The left side.", "The right side."), GIVES("The combined bits."),               \
    .flags = TD_ARITHMETIC, EXAMPLE("{\"a\":[3,5,12],\"b\":6}", "int64", "[3]", example)

// clang-format off
#define OPS(ROW)                                                                                             \
    ROW(bitwise_and, 2, SAME, (ON_BOOLS(a & b), ON_WRAPPING(a & b)), NULL, BITWISE("and", "[2,4,4]"))   \
    ROW(bitwise_or, 2, SAME, (ON_BOOLS(a | b), ON_WRAPPING(a | b)), NULL, BITWISE("or", "[7,7,14]"))   \
    ROW(bitwise_xor, 2, SAME, (ON_BOOLS(a ^ b), ON_WRAPPING(a ^ b)), NULL,                                   \
        BITWISE("exclusive or", "[5,3,10]"))                                                            \
    ROW(bitwise_not, 1, SAME, (ON_BOOLS(a ^ 1), ON_WRAPPING(~a)), NULL,                                      \
        .summary = "Inverts every bit.", TAKES_X(TD_WHOLE, "The integers."), GIVES("~x."),                   \
        EXAMPLE("{\"x\":[0,5,-1]}", "int64", "[3]", "[-1,-6,0]"))                                            \
    ROW(bit_shift, 2, SAME, (ON_INTEGERS(attributes.values[0] == 0 ? SHIFTED_LEFT : SHIFTED_RIGHT)), NULL,   \
        .summary = "Shifts the bits of integers. A shift to the right keeps the sign.",                      \
        .parameters = TD_PARAMETERS(                                                                         \
            OPERAND("a", TD_INTEGERS, "The integers."),                                                      \
            OPERAND("b", TD_INTEGERS, "By how many bits. It has the dtype of a, and the shapes broadcast."), \
            TD_PARAMETER("direction", TD_WORD, "Left makes a number larger.", .words = directions)),         \
        GIVES("The shifted integers."), .flags = TD_ARITHMETIC,                                              \
        EXAMPLE("{\"a\":[1,2,3],\"b\":2,\"direction\":\"left\"}", "int64", "[3]", "[4,8,12]"))
// clang-format on

#define FAMILY_BUILDS UP_TO_AVX2
DEFINE_FAMILY(td_family_bits, "Bits", OPS)
