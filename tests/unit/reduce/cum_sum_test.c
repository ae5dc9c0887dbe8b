#include "ops/core/axes.h"
#include "tests/unit/support/numbers.h"
#include "tests/unit/support/shapes.h"

typedef struct {
    int axis;
    bool exclusive, reverse;
} scan_options;

static td_values inputs_for(td_context *context, td_tensor x, scan_options options) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "axis", integer_of(context, options.axis));
    add_tensor(context, &inputs, "exclusive", integer_of(context, options.exclusive));
    add_tensor(context, &inputs, "reverse", integer_of(context, options.reverse));
    return inputs;
}

static void check_slice(const td_tensor *x, const td_tensor *y, size_t first, td_around around,
                        scan_options options) {
    long double sum = 0;
    for (size_t i = 0; i < around.length; i++) {
        size_t at = first + (options.reverse ? around.length - 1 - i : i) * around.inner;
        long double expected = options.exclusive ? sum : sum + number_at(x, at);
        sum += number_at(x, at);
        if (td_dtype_in(x->dtype, TD_FLOATS)) {
            assert_near(y, at, expected, td_dtype_size(x->dtype) == 2 ? 0.51 : 0.5);
        } else {
            assert_true(number_at(y, at) == expected);
        }
    }
}

static void check(test_random *random, td_dtype dtype, test_shape shape, scan_options options) {
    td_context *context = random_context(random);
    td_tensor x = random_numbers(context, random, dtype, shape.rank, shape.sizes), view = td_with_an_axis(&x);
    td_around around = td_around_axis(&view, options.axis);
    bool widens = td_dtype_in(dtype, TD_WHOLE) && td_dtype_size(dtype) <= 2;
    shrink_integers(&x, widens ? 1 : around.length);
    td_values inputs = inputs_for(context, x, options);
    td_tensor y = result_in_both_builds(context, "cum_sum", &inputs);
    assert_int_equal(y.dtype, widens ? TD_INT64 : dtype);
    assert_string_equal(td_tensor_shape_text(&y).text, td_tensor_shape_text(&x).text);
    for (size_t slice = 0; x.count > 0 && slice < around.outer * around.inner; slice++) {
        size_t first = slice / around.inner * around.length * around.inner + slice % around.inner;
        check_slice(&x, &y, first, around, options);
    }
    test_context_free(context);
}

static void matches_a_plain_loop(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 1500; round++) {
        test_shape shape = random_shape(&random, round % 21 ? 400 : 12000);
        int axis = (int)random_between(&random, 0, TD_MAX(shape.rank - 1, 0));
        check(&random, random_dtype(&random, TD_NUMERIC), shape, (scan_options){axis, round & 1, round & 2});
    }
}

static void carries_sums_from_band_to_band(void **state) {
    (void)state;
    test_random random = {2};
    check(&random, TD_FLOAT32, (test_shape){1, {530001}}, (scan_options){0, true, true});
    check(&random, TD_FLOAT64, (test_shape){2, {2, 263001}}, (scan_options){1, false, false});
    check(&random, TD_INT64, (test_shape){2, {260, 1030}}, (scan_options){0, false, true});
    check(&random, TD_INT8, (test_shape){3, {2, 90001, 3}}, (scan_options){1, true, false});
}

static void names_the_first_sum_that_does_not_fit(void **state) {
    enum { COUNT = 600000 };
    td_tensor x;
    assert_true(td_tensor_new(*state, TD_INT32, 1, (const int64_t[]){COUNT}, &x));
    for (size_t at = 0; at < COUNT; at++) {
        ((int32_t *)x.data)[at] = 4096;
    }
    td_values inputs = inputs_for(*state, x, (scan_options){0});
    assert_op_fails(*state, "cum_sum", &inputs, TD_INVALID_ARGUMENT,
                    "the sum at [524287] does not fit in int32");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_a_plain_loop),
        cmocka_unit_test(carries_sums_from_band_to_band),
        context_test(names_the_first_sum_that_does_not_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
