#include "tests/unit/support/numbers.h"
#include "tests/unit/support/shapes.h"

#include <math.h>

static long double rounded(td_dtype dtype, long double value) {
    if (dtype == TD_FLOAT32 || dtype == TD_FLOAT64) {
        return dtype == TD_FLOAT32 ? (long double)(float)value : (long double)(double)value;
    }
    if (!isfinite(value) || value == 0) {
        return value;
    }
    bool brain = dtype == TD_BFLOAT16;
    int last_digit = TD_MAX(ilogbl(value), brain ? -126 : -14) - (brain ? 7 : 10);
    long double nearest = ldexpl(rintl(ldexpl(value, -last_digit)), last_digit);
    return fabsl(nearest) < (brain ? 0x1p128L : 0x1p16L) ? nearest : value * INFINITY;
}

static uint64_t bits_of(long double integer) {
    return integer < 0 ? (uint64_t)(int64_t)integer : (uint64_t)integer;
}

static long double wrapped(td_dtype dtype, uint64_t bits) {
    int spare = 64 - 8 * (int)td_dtype_size(dtype);
    bits <<= spare;
    return td_dtype_in(dtype, TD_SIGNED) ? (long double)((int64_t)bits >> spare)
                                         : (long double)(bits >> spare);
}

static void assert_same(const char *op, long double actual, long double expected) {
    if (actual != expected && !(isnan(actual) && isnan(expected))) {
        fail_msg("%s gave %La, not %La", op, actual, expected);
    }
}

// The result, which must have the same bits from both sets of kernels.
static td_tensor result_of(td_context *context, const char *op, const td_values *inputs) {
    td_tensor y[2];
    for (int simd = 0; simd < 2; simd++) {
        context->simd = simd && td_simd_available();
        td_values results = call_op(context, op, inputs);
        y[simd] = result_named(&results, "y");
    }
    assert_tensors_equal(&y[0], &y[1]);
    return y[0];
}

static td_tensor random_operand(td_context *context, test_random *random, td_dtype dtype, test_shape shape) {
    int dropped = random_bits(random) % 3 ? 0 : (int)random_between(random, 0, shape.rank);
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.sizes[axis] = random_bits(random) % 4 ? shape.sizes[axis] : 1;
    }
    return random_tensor(context, random, dtype, shape.rank - dropped, shape.sizes + dropped);
}

static long double broadcast_at(const td_tensor *x, const td_tensor *y, size_t at) {
    size_t offset = 0, stride = 1;
    for (int back = 1; back <= x->rank; back++) {
        size_t size = (size_t)y->shape[y->rank - back], own = (size_t)x->shape[x->rank - back];
        assert_true(own == size || own == 1);
        offset += at % size % own * stride;
        stride *= own;
        at /= size;
    }
    return number_at(x, offset);
}

enum { ADD, SUB, MUL, DIV, EQUAL, LESS, AT_MOST, GREATER, AT_LEAST, WHERE, AND, OR };
static const char *const pair_ops[] = {
    "add",   "sub", "mul", "div", "equal", "less", "less_or_equal", "greater", "greater_or_equal",
    "where", "and", "or"};

static long double plain_pair(int op, td_dtype dtype, long double a, long double b, bool condition) {
    if (op > DIV) {
        return (const long double[]){
            a == b, a<b, a <= b, a> b, a >= b, condition ? a : b, a && b, a || b}[op - EQUAL];
    }
    if (td_dtype_in(dtype, TD_FLOATS)) {
        double x = (double)a, y = (double)b;
        return rounded(dtype, (const double[]){x + y, x - y, x * y, x / y}[op]);
    }
    uint64_t x = bits_of(a), y = bits_of(b);
    return wrapped(dtype, op == DIV ? bits_of(truncl((a - fmodl(a, b)) / b))
                                    : (const uint64_t[]){x + y, x - y, x * y}[op]);
}

static void check_pair(td_context *context, test_random *random, int op, test_shape shape) {
    td_dtype dtype =
        op >= AND ? TD_BOOL : random_dtype(random, op == EQUAL || op == WHERE ? TD_NUMERIC : TD_NUMBERS);
    td_tensor a = random_operand(context, random, dtype, shape),
              b = random_operand(context, random, dtype, shape);
    td_tensor condition = random_operand(context, random, TD_BOOL, shape);
    for (size_t at = 0; op == DIV && at < b.count; at++) {
        ((uint8_t *)b.data)[at * td_dtype_size(dtype)] |= number_at(&b, at) == 0;
    }
    td_values inputs = {0};
    add_tensor(context, &inputs, "a", a);
    add_tensor(context, &inputs, "b", b);
    if (op == WHERE) {
        add_tensor(context, &inputs, "condition", condition);
    }
    td_tensor y = result_of(context, pair_ops[op], &inputs);
    assert_int_equal(y.dtype, op <= DIV || op == WHERE ? dtype : TD_BOOL);
    for (size_t at = 0; at < y.count; at++) {
        bool chosen = op == WHERE && broadcast_at(&condition, &y, at) != 0;
        assert_same(pair_ops[op], number_at(&y, at),
                    plain_pair(op, dtype, broadcast_at(&a, &y, at), broadcast_at(&b, &y, at), chosen));
    }
}

static void pairs_match_a_plain_loop(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 1800; round++) {
        td_context *context = random_context(&random);
        check_pair(context, &random, round % (int)TD_COUNT(pair_ops),
                   random_shape(&random, round % 97 ? 4000 : 300000));
        test_context_free(context);
    }
}

static long double plain_cast(td_dtype from, td_dtype to, long double value) {
    if (to == TD_BOOL || td_dtype_in(to, TD_FLOATS)) {
        return to == TD_BOOL ? value != 0 : rounded(to, value);
    }
    if (!td_dtype_in(from, TD_FLOATS)) {
        return wrapped(to, bits_of(value));
    }
    long double span = ldexpl(1, 8 * (int)td_dtype_size(to)),
                least = td_dtype_in(to, TD_SIGNED) ? -span / 2 : 0;
    return isnan(value) ? 0 : fminl(fmaxl(truncl(value), least), least + span - 1);
}

static void check_cast(td_context *context, td_tensor x, td_dtype to) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_word(context, &inputs, "to", td_dtype_name(to));
    td_tensor y = result_of(context, "cast", &inputs);
    assert_int_equal(y.dtype, to);
    assert_int_equal(y.data == x.data, to == x.dtype);
    for (size_t at = 0; at < x.count; at++) {
        assert_same(td_dtype_name(to), number_at(&y, at), plain_cast(x.dtype, to, number_at(&x, at)));
    }
}

static void casts_between_all_dtypes(void **state) {
    test_random random = {2};
    for (td_dtype from = 0; td_dtype_in(from, TD_NUMERIC); from++) {
        td_tensor x = random_tensor(*state, &random, from, 1, (const int64_t[]){4099});
        for (td_dtype to = 0; td_dtype_in(to, TD_NUMERIC); to++) {
            check_cast(*state, x, to);
        }
    }
}

// At and beside each power of two, and each first tie of the narrower floats.
static void casts_round_once_and_saturate(void **state) {
    const int ties[] = {64, 8, 11, 24};
    for (int power = 0; power < 64; power++) {
        for (size_t i = 0; i < TD_COUNT(ties); i++) {
            uint64_t tie = ((uint64_t)1 << power) + (power >= ties[i] ? (uint64_t)1 << (power - ties[i]) : 0);
            const uint64_t integers[] = {tie - 1, tie, tie + 1, -tie - 1, -tie, 1 - tie};
            double real = (double)tie;
            const double reals[] = {nextafter(real, 0), real,    nextafter(real, INFINITY), -real,
                                    -real - 1,          2 * real};
            for (td_dtype to = 0; td_dtype_in(to, TD_NUMERIC); to++) {
                check_cast(*state, tensor_of(*state, TD_INT64, 1, (const int64_t[]){6}, integers), to);
                check_cast(*state, tensor_of(*state, TD_UINT64, 1, (const int64_t[]){6}, integers), to);
                check_cast(*state, tensor_of(*state, TD_FLOAT64, 1, (const int64_t[]){6}, reals), to);
            }
        }
    }
}

static void clip_matches_a_plain_loop(void **state) {
    test_random random = {3};
    for (int round = 0; round < 400; round++) {
        td_dtype dtype = random_dtype(&random, TD_NUMBERS);
        td_tensor x = random_tensor(*state, &random, dtype, 1, (const int64_t[]){1100});
        td_values inputs = {0};
        add_tensor(*state, &inputs, "x", x);
        long double bounds[] = {-INFINITY, INFINITY};
        for (int side = 0; side < 2; side++) {
            td_tensor bound = random_tensor(*state, &random, dtype, 0, x.shape);
            if (round >> side & 1) {
                add_tensor(*state, &inputs, side ? "max" : "min", bound);
                bounds[side] = number_at(&bound, 0);
            }
        }
        td_tensor y = result_of(*state, "clip", &inputs);
        for (size_t at = 0; at < x.count; at++) {
            long double value = number_at(&x, at);
            bool lost = isnan(value) || isnan(bounds[0]) || isnan(bounds[1]);
            assert_same("clip", number_at(&y, at), lost ? NAN : fminl(fmaxl(value, bounds[0]), bounds[1]));
        }
    }
}

static void sigmoid_is_within_a_few_ulps(void **state) {
    test_random random = {4};
    const long double errors[] = {0x1p-10L, 0x1p-7L, 0x1p-22L, 0x1p-51L};
    const long double least[] = {0x1p-24L, 0x1p-133L, 0x1p-149L, 0x1p-1074L};
    for (td_dtype dtype = TD_FLOAT16; dtype <= TD_FLOAT64; dtype++) {
        td_tensor x = random_tensor(*state, &random, dtype, 1, (const int64_t[]){100000});
        td_values inputs = {0};
        add_tensor(*state, &inputs, "x", x);
        td_tensor y = result_of(*state, "sigmoid", &inputs);
        for (size_t at = 0; at < x.count; at++) {
            long double exact = 1 / (1 + expl(-number_at(&x, at))), actual = number_at(&y, at);
            long double allowed = exact * errors[dtype - TD_FLOAT16] + least[dtype - TD_FLOAT16];
            assert_true(isnan(exact) ? isnan(actual) : fabsl(actual - exact) <= allowed);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_match_a_plain_loop),  context_test(casts_between_all_dtypes),
        context_test(casts_round_once_and_saturate), context_test(clip_matches_a_plain_loop),
        context_test(sigmoid_is_within_a_few_ulps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
