// pow, mod, min, max and the ops on bits, against plain arithmetic in wider types.
#include "tests/unit/elementwise/expected.h"

typedef struct {
    long double a, b;
    td_dtype dtype;
} pair;

static long double least(pair x) {
    return isnan(x.a) || x.a < x.b ? x.a : x.b;
}

static long double greatest(pair x) {
    return isnan(x.a) || x.a > x.b ? x.a : x.b;
}

static long double truncated_rest(pair x) {
    return fmodl(x.a, x.b);
}

static long double floored_rest(pair x) {
    long double rest = fmodl(x.a, x.b);
    return rest != 0 && (rest < 0) != (x.b < 0) ? rest + x.b : rest;
}

static long double both_bits(pair x) {
    return (uint64_t)((__int128)x.a & (__int128)x.b);
}

static long double either_bit(pair x) {
    return (uint64_t)((__int128)x.a | (__int128)x.b);
}

static long double one_bit(pair x) {
    return (uint64_t)((__int128)x.a ^ (__int128)x.b);
}

static int shift_of(pair x) {
    return x.b < 0 || x.b > 64 ? 64 : (int)x.b;
}

static long double shifted_left(pair x) {
    return fmodl(ldexpl(x.a, shift_of(x)), 0x1p64L);
}

static long double shifted_right(pair x) {
    return floorl(ldexpl(x.a, -shift_of(x)));
}

static long double power(pair x) {
    if (td_dtype_in(x.dtype, TD_FLOATS)) {
        return powl(x.a, x.b);
    }
    if (x.b < 0) {
        return fabsl(x.a) == 1 ? powl(x.a, x.b) : 0;
    }
    uint64_t y = 1, base = (uint64_t)(__int128)x.a;
    for (int bit = 63; bit >= 0; bit--) {
        y *= (uint64_t)x.b >> bit & 1 ? y * base : y;
    }
    return y;
}

typedef struct {
    const char *op;
    long double (*reference)(pair);
    double ulps;
    const char *direction;
    bool fmod;
} operation;

static const operation operations[] = {{.op = "min", least},
                                       {.op = "max", greatest},
                                       {.op = "mod", floored_rest, .ulps = 0.5},
                                       {.op = "mod", truncated_rest, .fmod = true},
                                       {.op = "xor", one_bit},
                                       {.op = "bitwise_and", both_bits},
                                       {.op = "bitwise_or", either_bit},
                                       {.op = "bitwise_xor", one_bit},
                                       {.op = "bit_shift", shifted_left, .direction = "LEFT"},
                                       {.op = "bit_shift", shifted_right, .direction = "RIGHT"},
                                       {.op = "pow", power, .ulps = 1.3}};

static td_tensor result_of(td_context *context, const operation *tested, td_tensor a, td_tensor b) {
    td_values inputs = {0};
    bool is_series = td_op_find(tested->op)->parameters->kind == TD_TENSORS;
    add_tensor(context, &inputs, is_series ? "x0" : "a", a);
    add_tensor(context, &inputs, is_series ? "x1" : "b", b);
    if (tested->direction) {
        add_word(context, &inputs, "direction", tested->direction);
    }
    if (tested->fmod) {
        add_tensor(context, &inputs, "fmod", integer_of(context, 1));
    }
    return result_in_both_builds(context, tested->op, &inputs);
}

static void check(td_context *context, const operation *tested, td_tensor a, td_tensor b) {
    td_tensor y = result_of(context, tested, a, b);
    assert_int_equal(y.dtype, a.dtype);
    assert_int_equal(y.count, a.count);
    for (size_t at = 0; at < y.count; at++) {
        pair x = {number_at(&a, at), number_at(&b, at % b.count), a.dtype};
        assert_number(tested->op, &y, at, tested->reference(x), tested->ulps);
    }
}

static void set_integer(const td_tensor *x, size_t at, int64_t value) {
    size_t width = td_dtype_size(x->dtype);
    memcpy((char *)x->data + at * width, &value, width);
}

// Random bits, mixed with small numbers and with the least integer.
static td_tensor mixed_numbers(td_context *context, test_random *random, td_dtype dtype, int rank,
                               const int64_t *shape) {
    td_tensor x = random_tensor(context, random, dtype, rank, shape);
    for (size_t at = 0; dtype != TD_BOOL && at < x.count; at++) {
        int64_t kind = random_between(random, 0, 5), small = random_between(random, -4, kind == 1 ? 70 : 6);
        if (kind > 0 && td_dtype_in(dtype, TD_FLOATS)) {
            set_float(&x, at, kind == 2 ? (double)small * INFINITY : (double)small / (kind == 1 ? 7 : 2));
        } else if (kind > 0) {
            set_integer(&x, at, kind == 2 ? (int64_t)(td_dtype_greatest(dtype) + 1) : small);
        }
    }
    return x;
}

static td_tensor without_integer_zeros(td_tensor x) {
    for (size_t at = 0; td_dtype_in(x.dtype, TD_INTEGERS) && at < x.count; at++) {
        if (number_at(&x, at) == 0) {
            set_integer(&x, at, -1);
        }
    }
    return x;
}

static void check_dtype(td_context *context, test_random *random, const operation *tested, td_dtype dtype) {
    static const int64_t shapes[][2] = {{0, 5}, {3, 5}, {7, 333}};
    for (int round = 0; round < 9; round++) {
        td_scope scope = td_scope_open(context);
        const int64_t *shape = shapes[round / 3];
        int b_rank = round % 3;
        td_tensor a = mixed_numbers(context, random, dtype, 2, shape);
        td_tensor b = mixed_numbers(context, random, dtype, b_rank, shape + 2 - b_rank);
        check(context, tested, a, strcmp(tested->op, "mod") == 0 ? without_integer_zeros(b) : b);
        td_scope_close(context, scope);
    }
}

static void every_op_matches_plain_arithmetic(void **state) {
    test_random random = {1};
    for (const operation *tested = operations; tested < operations + TD_COUNT(operations); tested++) {
        for (td_dtype dtype = 0; dtype < TD_DTYPE_COUNT; dtype++) {
            if (td_dtype_in(dtype, td_op_find(tested->op)->parameters->dtypes)) {
                check_dtype(*state, &random, tested, dtype);
            }
        }
    }
}

static td_tensor naturals(td_context *context, test_random *random, td_dtype dtype, int64_t count,
                          int64_t most) {
    td_tensor x = random_tensor(context, random, dtype, 1, &count);
    for (size_t at = 0; at < x.count; at++) {
        int64_t value = random_between(random, 0, most);
        td_dtype_in(dtype, TD_FLOATS) ? set_float(&x, at, (double)value) : set_integer(&x, at, value);
    }
    return x;
}

// An integer result is truncated, so a power that fell just short of it would show.
static void an_exponent_may_have_any_dtype(void **state) {
    const operation tested = {.op = "pow", power, .ulps = 1.3};
    test_random random = {2};
    for (int round = 0; round < 600; round++) {
        td_scope scope = td_scope_open(*state);
        td_dtype base = random_dtype(&random, TD_NUMBERS), exponent = random_dtype(&random, TD_NUMBERS);
        int64_t count = round % 2 ? 9 : 1100;
        bool is_wide = td_dtype_size(base) == 8;
        check(*state, &tested, naturals(*state, &random, base, count, is_wide ? 39 : 3),
              naturals(*state, &random, exponent, round % 3 ? count : 1, is_wide ? 10 : 4));
        td_scope_close(*state, scope);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {context_test(every_op_matches_plain_arithmetic),
                                       context_test(an_exponent_may_have_any_dtype)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
