#include "tests/unit/support/numbers.h"
#include "tests/unit/support/shapes.h"

enum { SUM, MEAN, MIN, MAX };
static const char *const op_names[] = {"reduce_sum", "reduce_mean", "reduce_min", "reduce_max"};

typedef struct {
    __int128 integer;
    long double real;
    size_t count;
} plain_total;

static td_values request(td_context *context, td_tensor x, uint64_t axes) {
    int64_t list[TD_MAX_RANK];
    int length = 0;
    for (int axis = x.rank - 1; axis >= 0; axis--) {
        if (axes >> axis & 1) {
            list[length++] = axis % 2 ? axis - x.rank : axis;
        }
    }
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "axes", list_of(context, length, list));
    add_tensor(context, &inputs, "noop_with_empty_axes", integer_of(context, 1));
    return inputs;
}

static __int128 integer_at(const td_tensor *x, size_t at) {
    return td_dtype_in(x->dtype, TD_FLOATS) ? 0 : (__int128)number_at(x, at);
}

static void take(plain_total *total, int op, const td_tensor *x, size_t at) {
    long double real = number_at(x, at);
    if (op == SUM || op == MEAN) {
        total->real += real;
        total->integer += integer_at(x, at);
    } else if (total->count == 0 || isnan(real) || (op == MIN ? real < total->real : real > total->real)) {
        total->real = real;
    }
    total->count++;
}

static plain_total *plain_totals(td_context *context, int op, const td_tensor *x, const td_tensor *y) {
    plain_total *totals = td_allocate_zeroed(context, y->count, sizeof *totals);
    assert_non_null(totals);
    for (size_t at = 0; at < x->count; at++) {
        size_t to = 0, step = 1, rest = at;
        for (int axis = x->rank - 1; axis >= 0; axis--) {
            to += y->shape[axis] == 1 ? 0 : rest % (size_t)x->shape[axis] * step;
            step *= (size_t)y->shape[axis];
            rest /= (size_t)x->shape[axis];
        }
        take(&totals[to], op, x, at);
    }
    return totals;
}

static void assert_result(int op, const td_tensor *y, size_t at, plain_total total) {
    if (op == MIN || op == MAX) {
        assert_near(y, at, total.real, 0);
    } else if (td_dtype_in(y->dtype, TD_FLOATS)) {
        assert_near(y, at, op == MEAN ? total.real / total.count : total.real, 0.51);
    } else {
        uint64_t bits = (uint64_t)(op == MEAN ? total.integer / total.count : total.integer);
        size_t size = td_dtype_size(y->dtype);
        assert_memory_equal((const char *)y->data + at * size, &bits, size);
    }
}

// Returns whether a sum does not fit, having checked that the op names the first such.
static bool check_misfit(td_context *context, const td_values *inputs, const td_tensor *y,
                         const plain_total *totals) {
    for (size_t at = 0; td_dtype_in(y->dtype, TD_INTEGERS) && at < y->count; at++) {
        if (!integer_fits(y->dtype, totals[at].integer)) {
            assert_op_fails(context, "reduce_sum", inputs, TD_INVALID_ARGUMENT, td_position_text(y, at).text);
            return true;
        }
    }
    return false;
}

static void check_tensor(td_context *context, int op, td_tensor x, uint64_t axes) {
    td_tensor expected = x;
    for (int axis = 0; axis < x.rank; axis++) {
        expected.shape[axis] = axes >> axis & 1 ? 1 : x.shape[axis];
    }
    bool has_axes = axes & (((uint64_t)1 << x.rank) - 1);
    bool widens = op == SUM && has_axes && !td_dtype_in(x.dtype, TD_FLOATS) && td_dtype_size(x.dtype) < 4;
    assert_true(td_tensor_describe(context, widens ? TD_INT64 : x.dtype, x.rank, expected.shape, &expected));
    td_values inputs = request(context, x, axes);
    const plain_total *totals = plain_totals(context, op, &x, &expected);
    if (op == SUM && check_misfit(context, &inputs, &expected, totals)) {
        shrink_integers(&x, x.count / expected.count);
        totals = plain_totals(context, op, &x, &expected);
    }
    td_tensor y = result_in_both_builds(context, op_names[op], &inputs);
    assert_int_equal(y.dtype, expected.dtype);
    assert_string_equal(td_tensor_shape_text(&y).text, td_tensor_shape_text(&expected).text);
    for (size_t at = 0; at < y.count; at++) {
        assert_result(op, &y, at, totals[at]);
    }
}

static void check(test_random *random, int op, test_shape shape, uint64_t axes) {
    td_context *context = random_context(random);
    td_dtype dtype = random_dtype(random, op == MEAN ? TD_NUMBERS : TD_NUMERIC);
    td_tensor x = random_numbers(context, random, dtype, shape.rank, shape.sizes);
    if (x.count > 0) {
        check_tensor(context, op, x, axes);
    }
    test_context_free(context);
}

static void matches_a_plain_loop(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 2400; round++) {
        test_shape shape = random_shape(&random, round % 25 ? 600 : 20000);
        check(&random, round % 4, shape, random_bits(&random));
    }
}

static void joins_the_bands_of_long_axes(void **state) {
    (void)state;
    test_random random = {2};
    const struct {
        test_shape shape;
        uint64_t axes;
    } cases[] = {{{1, {270001}}, 1},
                 {{2, {90001, 3}}, 1},
                 {{3, {2, 131, 2050}}, 2},
                 {{3, {2, 1, 263000}}, 4},
                 {{3, {140, 2050, 2}}, 5}};
    for (size_t round = 0; round < 4 * TD_COUNT(cases); round++) {
        check(&random, (int)(round % 4), cases[round / 4].shape, cases[round / 4].axes);
    }
}

// Added in order, or in pairs, the small terms would vanish beside the first.
static void keeps_what_float64_additions_round_away(void **state) {
    td_context *context = *state;
    enum { LENGTH = 300002 };
    for (int64_t columns = 1; columns <= 3; columns += 2) {
        td_tensor x;
        assert_true(td_tensor_new(context, TD_FLOAT64, 2, (const int64_t[]){LENGTH, columns}, &x));
        for (size_t at = 0; at < x.count; at++) {
            size_t row = at / (size_t)columns;
            ((double *)x.data)[at] = row == 0 ? 0x1p80 : 1;
            ((double *)x.data)[at] *= row == LENGTH - 1 ? -0x1p80 : 1;
        }
        td_values inputs = request(context, x, 1);
        td_tensor y = result_in_both_builds(context, "reduce_sum", &inputs);
        assert_near(&y, y.count - 1, LENGTH - 2, 0);
    }
}

static void only_the_total_must_fit(void **state) {
    td_context *context = *state;
    enum { LENGTH = 600000 };
    for (int64_t columns = 1; columns <= 3; columns += 2) {
        td_tensor x;
        assert_true(td_tensor_new(context, TD_INT64, 2, (const int64_t[]){LENGTH, columns}, &x));
        for (size_t at = 0; at < x.count; at++) {
            ((int64_t *)x.data)[at] = at < x.count / 2 ? INT64_MAX : INT64_MIN;
        }
        td_values inputs = request(context, x, 1);
        td_tensor y = result_in_both_builds(context, "reduce_sum", &inputs);
        assert_int_equal(((const int64_t *)y.data)[y.count - 1], -LENGTH / 2);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_a_plain_loop),
        cmocka_unit_test(joins_the_bands_of_long_axes),
        context_test(keeps_what_float64_additions_round_away),
        context_test(only_the_total_must_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
