#include "tests/unit/vision/plain.h"

typedef struct {
    int axes;
    int64_t shape[5], kernel[3], strides[3], dilations[3], pads[6];
    // `varies` is count_include_pad for an average, and storage_order for a maximum.
    bool rounds_up, varies;
} pooling;

static int64_t window_count(const pooling *how, int axis) {
    int64_t end = how->shape[2 + axis], padded = end + how->pads[how->axes + axis], count = 0;
    int64_t extent = (how->kernel[axis] - 1) * how->dilations[axis] + 1, stride = how->strides[axis];
    int64_t start = -how->pads[axis];
    for (; start + extent <= padded + (how->rounds_up ? stride - 1 : 0); start += stride) {
        count++;
    }
    return count - (how->rounds_up && start - stride >= end);
}

typedef struct {
    long double sum, max;
    int64_t inside, padded, index;
} window_facts;

static window_facts plain_window(const pooling *how, const td_tensor *x, const int64_t *window) {
    window_facts facts = {.index = -1};
    td_tensor kernel = {
        .rank = how->axes, .count = 1, .shape = {how->kernel[0], how->kernel[1], how->kernel[2]}};
    for (int axis = 0; axis < how->axes; axis++) {
        kernel.count *= (size_t)how->kernel[axis];
    }
    for (size_t tap = 0; tap < kernel.count; tap++) {
        int64_t step[3] = {0}, channel = window[0] * how->shape[1] + window[1], at = channel, turned = 0,
                plane = 1;
        bool is_inside = true, is_padded = true;
        coordinates_of(&kernel, tap, step);
        for (int axis = 0; axis < how->axes; axis++) {
            int64_t length = how->shape[2 + axis];
            int64_t i =
                window[2 + axis] * how->strides[axis] + step[axis] * how->dilations[axis] - how->pads[axis];
            is_inside &= i >= 0 && i < length;
            is_padded &= i < length + how->pads[how->axes + axis];
            at = at * length + i;
            turned += i * plane;
            plane *= length;
        }
        long double value = is_inside ? number_at(x, (size_t)at) : 0;
        if (is_inside && (facts.index < 0 || value > facts.max || (isnan(value) && !isnan(facts.max)))) {
            facts.max = value;
            facts.index = how->varies ? channel * plane + turned : at;
        }
        facts.sum += value;
        facts.inside += is_inside;
        facts.padded += is_padded;
    }
    return facts;
}

static td_values inputs_for(td_context *context, const pooling *how, td_tensor x) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "kernel_shape", list_of(context, how->axes, how->kernel));
    add_tensor(context, &inputs, "strides", list_of(context, how->axes, how->strides));
    add_tensor(context, &inputs, "dilations", list_of(context, how->axes, how->dilations));
    add_tensor(context, &inputs, "pads", list_of(context, 2 * how->axes, how->pads));
    add_integer(context, &inputs, "ceil_mode", how->rounds_up);
    return inputs;
}

static long double least_of(td_dtype dtype) {
    if (td_dtype_in(dtype, TD_FLOATS)) {
        return -INFINITY;
    }
    return td_dtype_in(dtype, TD_SIGNED) ? -(long double)td_dtype_greatest(dtype) - 1 : 0;
}

static void check_max(td_context *context, test_random *random, td_dtype dtype, const pooling *how) {
    td_tensor x = random_numbers(context, random, dtype, 2 + how->axes, how->shape);
    td_values inputs = inputs_for(context, how, x);
    td_tensor y = result_in_both_builds(context, "max_pool", &inputs);
    add_integer(context, &inputs, "return_indices", 1);
    add_integer(context, &inputs, "storage_order", how->varies);
    td_values both = call_op(context, "max_pool", &inputs);
    assert_tensors_equal(&both.items[0].tensor, &y);
    assert_int_equal(y.dtype, dtype);
    for (int axis = 0; axis < how->axes; axis++) {
        assert_int_equal(y.shape[2 + axis], window_count(how, axis));
    }
    for (size_t at = 0; at < y.count; at++) {
        int64_t window[5] = {0};
        coordinates_of(&y, at, window);
        window_facts facts = plain_window(how, &x, window);
        long double expected = facts.inside ? facts.max : least_of(dtype);
        assert_true(number_at(&y, at) == expected || (isnan(expected) && isnan(number_at(&y, at))));
        assert_int_equal(((const int64_t *)both.items[1].tensor.data)[at], facts.index);
    }
}

static void check_average(td_context *context, test_random *random, td_dtype dtype, const pooling *how) {
    bool is_float = td_dtype_in(dtype, TD_FLOATS);
    td_tensor x =
        (is_float ? random_numbers : finite_numbers)(context, random, dtype, 2 + how->axes, how->shape);
    td_values inputs = inputs_for(context, how, x);
    add_integer(context, &inputs, "count_include_pad", how->varies);
    td_tensor y = result_in_both_builds(context, "average_pool", &inputs);
    assert_int_equal(y.dtype, dtype);
    for (size_t at = 0; at < y.count; at++) {
        int64_t window[5] = {0};
        coordinates_of(&y, at, window);
        window_facts facts = plain_window(how, &x, window);
        long double mean = facts.sum / (long double)(how->varies ? facts.padded : facts.inside);
        if (is_float) {
            assert_near(&y, at, mean, 0.51);
        } else {
            assert_interpolated(&y, at, isnan(mean) ? 0 : mean);
        }
    }
}

static void check(test_random *random, td_dtype_set dtypes, const pooling *how) {
    td_context *context = random_context(random);
    check_max(context, random, random_dtype(random, dtypes), how);
    check_average(context, random, random_dtype(random, dtypes & TD_NUMBERS), how);
    test_context_free(context);
}

static void matches_a_plain_loop(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 500; round++) {
        pooling how = {(int)random_between(&random, 1, 3),
                       {random_between(&random, round % 50 != 0, 2), random_between(&random, 1, 2)},
                       .rounds_up = random_bits(&random) % 2,
                       .varies = random_bits(&random) % 2};
        for (int axis = 0; axis < how.axes; axis++) {
            how.kernel[axis] = random_between(&random, 1, 4);
            how.strides[axis] = random_between(&random, 1, 3);
            how.dilations[axis] = random_between(&random, 1, 3);
            how.pads[axis] = random_between(&random, 0, 2);
            how.pads[how.axes + axis] = random_between(&random, 0, 2);
            int64_t needed = (how.kernel[axis] - 1) * how.dilations[axis] + 1 - how.pads[axis];
            how.shape[2 + axis] =
                TD_MAX(needed, 0) + random_between(&random, 0, axis == how.axes - 1 ? 70 : 2);
        }
        check(&random, round % 2 ? TD_FLOATS : TD_NUMERIC, &how);
    }
}

static void takes_rows_and_windows_longer_than_a_line(void **state) {
    (void)state;
    test_random random = {2};
    check(&random, TD_SET(TD_FLOAT32),
          &(pooling){2, {2, 3, 9, 4300}, {3, 3}, {2, 2}, {1, 1}, .pads = {1, 1, 1, 1}});
    check(&random, TD_SET(TD_FLOAT64), &(pooling){1, {1, 2, 9000}, {2500}, {700}, {3}, .pads = {5000, 9}});
    check(&random, TD_SET(TD_UINT8), &(pooling){1, {1, 1, 9000}, {4}, {1500}, {1100}, .pads = {0, 2000}});
    check(&random, TD_SET(TD_INT64), &(pooling){2, {1, 1, 700, 9}, {600, 2}, {50, 1}, {1, 1}, .pads = {0}});
}

static void stops_when_cancelled(void **state) {
    test_random random = {3};
    pooling how = {2, {1, 1, 1000, 1000}, {900, 900}, {1, 1}, {1, 1}, .pads = {800, 800, 800, 800}};
    td_values inputs = inputs_for(*state, &how, finite_numbers(*state, &random, TD_FLOAT64, 4, how.shape));
    add_integer(*state, &inputs, "return_indices", 1);
    assert_stops_soon(*state, "max_pool", &inputs);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_a_plain_loop),
        cmocka_unit_test(takes_rows_and_windows_longer_than_a_line),
        context_test(stops_when_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
