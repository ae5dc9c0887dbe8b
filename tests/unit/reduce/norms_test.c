// The reductions that do more than add or compare, and the ops that normalise by them.
#include "ops/core/axes.h"
#include "ops/kernels/fold_log.h"
#include "tests/unit/support/numbers.h"
#include "tests/unit/support/shapes.h"

// The first three take integers too.
typedef enum { PROD, L1, SUM_SQUARE, L2, LOG_SUM, LOG_SUM_EXP, KINDS } kind;
static const char *const names[] = {"reduce_prod", "reduce_l1",      "reduce_sum_square",
                                    "reduce_l2",   "reduce_log_sum", "reduce_log_sum_exp"};

static long double take(kind op, long double total, long double x) {
    const long double terms[] = {[L1] = fabsl(x), [SUM_SQUARE] = x * x, [L2] = x * x, [LOG_SUM] = x};
    return op == PROD ? total * x : total + (op == LOG_SUM_EXP ? expl(x) : terms[op]);
}

static long double finish(kind op, long double total) {
    return op == L2 ? sqrtl(total) : op >= LOG_SUM ? logl(total) : total;
}

static size_t result_of(const td_tensor *x, uint64_t axes, size_t at) {
    size_t place = 0, stride = 1;
    for (int axis = x->rank - 1; axis >= 0; at /= (size_t)x->shape[axis--]) {
        if (!(axes >> axis & 1)) {
            place += at % (size_t)x->shape[axis] * stride;
            stride *= (size_t)x->shape[axis];
        }
    }
    return place;
}

static long double *plain_totals(td_context *context, kind op, const td_tensor *x, uint64_t axes,
                                 size_t count) {
    long double *totals = td_allocate(context, count, sizeof *totals);
    assert_non_null(totals);
    for (size_t i = 0; i < count; i++) {
        totals[i] = op == PROD;
    }
    for (size_t at = 0; at < x->count; at++) {
        size_t place = result_of(x, axes, at);
        totals[place] = take(op, totals[place], number_at(x, at));
    }
    return totals;
}

// Small enough that no sum overflows. The factors of a product are near 1 or -1, except for a few integers.
static td_tensor operand_for(td_context *context, test_random *random, kind op, td_dtype dtype,
                             test_shape shape) {
    td_tensor x = random_numbers(context, random, dtype, shape.rank, shape.sizes);
    for (size_t at = 0; at < x.count && dtype != TD_BOOL; at++) {
        int64_t sign = td_dtype_in(dtype, TD_UNSIGNED) || random_bits(random) % 2 ? 1 : -1;
        if (td_dtype_in(dtype, TD_INTEGERS)) {
            int64_t value =
                sign * (op == PROD ? 1 + (at % (x.count / 16 + 1) == 0) : random_between(random, 0, 60));
            memcpy((char *)x.data + at * td_dtype_size(dtype), &value, td_dtype_size(dtype));
        } else if (op == PROD) {
            set_float(&x, at, (double)(sign + number_at(&x, at) / 1024));
        }
    }
    return x;
}

// A logarithm near 0 has the error of its argument, which is near 1. It is allowed the ulps of a result of 4.
static void assert_logarithm(const td_tensor *y, size_t at, long double expected) {
    long double ulp = y->dtype == TD_FLOAT64 ? 0x1p-50L : 0x1p-21L;
    if (!(fabsl(number_at(y, at) - expected) <= 2 * ulp)) {
        assert_near(y, at, expected, td_dtype_size(y->dtype) == 2 ? 0.51 : 4);
    }
}

static void assert_total(kind op, const td_tensor *y, size_t at, long double expected, size_t terms) {
    if (!td_dtype_in(y->dtype, TD_FLOATS)) {
        assert_true(number_at(y, at) == expected);
    } else if (y->dtype == TD_FLOAT16 && fabsl(expected) >= 65520) {
        assert_true(number_at(y, at) == expected * INFINITY);
    } else if (op == LOG_SUM_EXP) {
        assert_logarithm(y, at, expected);
    } else {
        assert_near(y, at, expected, y->dtype != TD_FLOAT64 ? 0.51 : op == PROD ? (double)terms : 1.5);
    }
}

static void check_reduction(test_random *random, kind op, td_dtype dtype, test_shape shape, uint64_t axes) {
    td_context *context = random_context(random);
    td_tensor x = operand_for(context, random, op, dtype, shape);
    int64_t list[TD_MAX_RANK];
    int length = 0;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (axes >> axis & 1) {
            list[length++] = axis;
            shape.sizes[axis] = 1;
        }
    }
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "axes", list_of(context, length, list));
    add_tensor(context, &inputs, "noop_with_empty_axes", integer_of(context, 1));
    td_tensor y = result_in_both_builds(context, names[op], &inputs);
    bool widens = td_dtype_in(dtype, TD_WHOLE) && td_dtype_size(dtype) <= 2 && (length > 0 || op != PROD);
    assert_int_equal(y.dtype, widens ? TD_INT64 : dtype);
    assert_string_equal(td_tensor_shape_text(&y).text, td_list_text(shape.rank, shape.sizes).text);
    const long double *totals = plain_totals(context, op, &x, axes, y.count);
    for (size_t at = 0; at < y.count; at++) {
        assert_total(op, &y, at, finish(op, totals[at]), x.count / y.count);
    }
    test_context_free(context);
}

static void reductions_match_a_plain_loop(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 1800; round++) {
        kind op = round % KINDS;
        td_dtype dtype = random_dtype(&random, op <= SUM_SQUARE ? TD_NUMERIC : TD_FLOATS);
        test_shape shape = random_shape(&random, round % 23 ? 400 : 12000);
        check_reduction(&random, op, dtype, shape, random_bits(&random));
    }
}

static void reductions_join_the_bands_of_long_slices(void **state) {
    (void)state;
    test_random random = {2};
    for (kind op = 0; op < KINDS; op++) {
        check_reduction(&random, op, op <= SUM_SQUARE ? TD_INT32 : TD_FLOAT64, (test_shape){1, {263001}}, 1);
        check_reduction(&random, op, TD_FLOAT32, (test_shape){2, {130, 2050}}, 1);
    }
}

static void check_normalisation(test_random *random, kind op, td_dtype dtype, test_shape shape, int axis) {
    td_context *context = random_context(random);
    td_tensor x = random_numbers(context, random, dtype, shape.rank, shape.sizes);
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "axis", integer_of(context, axis));
    if (op == L1) {
        add_tensor(context, &inputs, "p", integer_of(context, 1));
    }
    td_tensor y =
        result_in_both_builds(context, op == LOG_SUM_EXP ? "log_softmax" : "lp_normalization", &inputs);
    assert_int_equal(y.dtype, dtype);
    assert_string_equal(td_tensor_shape_text(&y).text, td_tensor_shape_text(&x).text);
    const long double *totals = plain_totals(context, op, &x, (uint64_t)1 << axis, x.count);
    for (size_t at = 0; at < x.count; at++) {
        long double total = finish(op, totals[result_of(&x, (uint64_t)1 << axis, at)]);
        if (op == LOG_SUM_EXP) {
            assert_logarithm(&y, at, isinf(total) ? NAN : number_at(&x, at) - total);
        } else {
            assert_near(&y, at, total == 0 ? 0 : number_at(&x, at) / total, dtype == TD_FLOAT64 ? 2 : 0.51);
        }
    }
    test_context_free(context);
}

static void normalisations_match_a_plain_loop(void **state) {
    (void)state;
    test_random random = {3};
    const kind kinds[] = {L1, L2, LOG_SUM_EXP};
    for (int round = 0; round < 600; round++) {
        test_shape shape = random_shape(&random, round % 20 ? 400 : 12000);
        if (shape.rank > 0) {
            td_dtype dtype = random_dtype(&random, TD_FLOATS);
            check_normalisation(&random, kinds[round % 3], dtype, shape,
                                (int)random_between(&random, 0, shape.rank - 1));
        }
    }
    check_normalisation(&random, L1, TD_FLOAT64, (test_shape){2, {1, 263001}}, 1);
    check_normalisation(&random, L2, TD_BFLOAT16, (test_shape){2, {90001, 3}}, 0);
    check_normalisation(&random, LOG_SUM_EXP, TD_FLOAT32, (test_shape){3, {2, 4100, 65}}, 1);
}

static void the_logarithm_is_accurate_over_its_whole_range(void **state) {
    test_random random = {4};
    double result;
    const td_tensor y = {.dtype = TD_FLOAT64, .count = 1, .data = &result};
    (void)state;
    for (int round = 0; round < 100000; round++) {
        uint64_t bits = random_bits(&random);
        double x = round % 2 ? td_bits_double(bits >> (round % 14)) : 0.25 + (double)bits * 0x1p-62;
        x = round % 5 ? x : td_bits_double(bits);
        result = fold_log(x);
        assert_near(&y, 0, logl(x), 1.5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reductions_match_a_plain_loop),
        cmocka_unit_test(reductions_join_the_bands_of_long_slices),
        cmocka_unit_test(normalisations_match_a_plain_loop),
        cmocka_unit_test(the_logarithm_is_accurate_over_its_whole_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
