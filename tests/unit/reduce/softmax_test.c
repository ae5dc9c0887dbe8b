#include "ops/core/axes.h"
#include "ops/kernels/exp.h"
#include "tests/unit/support/numbers.h"
#include "tests/unit/support/shapes.h"

static void check_slice(const td_tensor *x, const td_tensor *y, size_t first, td_around around) {
    size_t end = first + around.length * around.inner;
    long double sum = 0;
    for (size_t at = first; at < end; at += around.inner) {
        sum += expl(number_at(x, at));
    }
    double ulps = td_dtype_size(x->dtype) == 2 ? 0.51 : 5;
    for (size_t at = first; at < end; at += around.inner) {
        assert_near(y, at, isinf(sum) ? NAN : expl(number_at(x, at)) / sum, ulps);
    }
}

static void check(test_random *random, td_dtype dtype, test_shape shape, int axis) {
    td_context *context = random_context(random);
    td_tensor x = random_numbers(context, random, dtype, shape.rank, shape.sizes);
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "axis", integer_of(context, random_bits(random) % 2 ? axis : axis - x.rank));
    td_tensor y = result_in_both_builds(context, "softmax", &inputs);
    assert_int_equal(y.dtype, dtype);
    assert_string_equal(td_tensor_shape_text(&y).text, td_tensor_shape_text(&x).text);
    td_around around = td_around_axis(&x, axis);
    for (size_t slice = 0; x.count > 0 && slice < around.outer * around.inner; slice++) {
        check_slice(&x, &y, slice / around.inner * around.length * around.inner + slice % around.inner,
                    around);
    }
    test_context_free(context);
}

static void matches_a_plain_loop(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 600; round++) {
        test_shape shape = random_shape(&random, round % 20 ? 600 : 30000);
        if (shape.rank > 0) {
            check(&random, random_dtype(&random, TD_FLOATS), shape,
                  (int)random_between(&random, 0, shape.rank - 1));
        }
    }
}

static void splits_slices_too_long_for_a_tile(void **state) {
    (void)state;
    test_random random = {2};
    check(&random, TD_FLOAT32, (test_shape){2, {2, 263001}}, 1);
    check(&random, TD_FLOAT64, (test_shape){3, {2, 4100, 65}}, 1);
    check(&random, TD_BFLOAT16, (test_shape){2, {90001, 3}}, 0);
}

static void takes_long_contiguous_slices_of_any_length(void **state) {
    (void)state;
    test_random random = {3};
    for (int64_t length = 510; length <= 640; length++) {
        check(&random, length % 5 ? TD_FLOAT32 : TD_FLOAT16, (test_shape){2, {3, length}}, 1);
    }
}

static void sigmoid_of_float32_is_within_its_stated_error(void **state) {
    enum { COUNT = 250000 };
    td_tensor x;
    assert_true(td_tensor_new(*state, TD_FLOAT32, 1, (const int64_t[]){COUNT}, &x));
    for (size_t at = 0; at < COUNT; at++) {
        set_float(&x, at, -110 + 135.0 * (double)at / COUNT);
    }
    td_values inputs = {0};
    add_tensor(*state, &inputs, "x", x);
    td_tensor y = result_in_both_builds(*state, "sigmoid", &inputs);
    for (size_t at = 0; at < COUNT; at++) {
        assert_near(&y, at, 1 / (1 + expl(-number_at(&x, at))), 2.5);
    }
}

static void assert_exp(td_context *context, double x) {
    td_scope scope = td_scope_open(context);
    float narrow = td_exp_nonpositive_float((float)x);
    double wide = td_exp_nonpositive_double(x);
    td_tensor floats = tensor_of(context, TD_FLOAT32, 0, NULL, &narrow);
    td_tensor doubles = tensor_of(context, TD_FLOAT64, 0, NULL, &wide);
    assert_near(&floats, 0, expl((float)x), 1.1);
    assert_near(&doubles, 0, expl(x), 1.1);
    td_scope_close(context, scope);
}

static void exp_is_within_an_ulp_over_its_whole_range(void **state) {
    for (int step = -40000; step <= 0; step++) {
        assert_exp(*state, step * 0.0191);
    }
    const double specials[] = {-INFINITY, -0.0, -1e-300, -1e30};
    for (size_t i = 0; i < TD_COUNT(specials); i++) {
        assert_exp(*state, specials[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_a_plain_loop),
        cmocka_unit_test(splits_slices_too_long_for_a_tile),
        cmocka_unit_test(takes_long_contiguous_slices_of_any_length),
        context_test(sigmoid_of_float32_is_within_its_stated_error),
        context_test(exp_is_within_an_ulp_over_its_whole_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
