// split and trilu, which keep parts of a tensor, and range and constant_of_shape, which make one.
#include "ops/core/axes.h"
#include "tensord/scalar.h"
#include "tests/unit/support/numbers.h"
#include "tests/unit/support/shapes.h"

static uint64_t bits_at(const td_tensor *x, size_t at) {
    uint64_t bits = 0;
    memcpy(&bits, (const char *)x->data + at * td_dtype_size(x->dtype), td_dtype_size(x->dtype));
    return bits;
}

static void check_part(const td_tensor *x, int axis, int64_t start, int64_t size, const td_tensor *y) {
    td_tensor expected = *x;
    expected.shape[axis] = size;
    assert_int_equal(y->dtype, x->dtype);
    assert_string_equal(td_tensor_shape_text(y).text, td_tensor_shape_text(&expected).text);
    td_around around = td_around_axis(x, axis);
    size_t row = (size_t)size * around.inner;
    for (size_t at = 0; at < y->count; at++) {
        size_t source = (at / row * around.length + (size_t)start) * around.inner + at % row;
        assert_int_equal(bits_at(y, at), bits_at(x, source));
    }
    assert_true(around.outer != 1 || y->buffer == x->buffer);
}

static void check_split(test_random *random, test_shape shape, int parts, bool by_sizes) {
    td_context *context = random_context(random);
    td_tensor x = random_tensor(context, random, random_dtype(random, TD_NUMERIC), shape.rank, shape.sizes);
    int axis = (int)random_between(random, 0, shape.rank - 1);
    int64_t sizes[100], left = shape.sizes[axis], equal = (left + parts - 1) / parts;
    for (int i = 0; i < parts; left -= sizes[i++]) {
        int64_t wanted = by_sizes ? random_between(random, 0, 2 * equal) : equal;
        sizes[i] = i == parts - 1 ? left : TD_MIN(wanted, left);
    }
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "axis", integer_of(context, axis));
    add_tensor(context, &inputs, by_sizes ? "split" : "num_outputs",
               by_sizes ? list_of(context, parts, sizes) : integer_of(context, parts));
    td_values results = call_op(context, "split", &inputs);
    assert_int_equal(results.count, parts);
    for (int64_t i = 0, start = 0; i < parts; start += sizes[i++]) {
        assert_int_equal(strtol(results.items[i].name + 1, NULL, 10), i);
        check_part(&x, axis, start, sizes[i], &results.items[i].tensor);
    }
    test_context_free(context);
}

static void split_matches_a_plain_loop(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 600; round++) {
        test_shape shape = random_shape(&random, round % 200 ? 500 : 600000);
        if (shape.rank > 0) {
            check_split(&random, shape, (int)random_between(&random, 1, round % 9 ? 4 : 100), round % 2);
        }
    }
}

static void check_trilu(test_random *random, test_shape shape, bool upper) {
    td_context *context = random_context(random);
    td_tensor x = random_tensor(context, random, random_dtype(random, TD_NUMERIC), shape.rank, shape.sizes);
    int64_t rows = shape.sizes[shape.rank - 2], columns = shape.sizes[shape.rank - 1];
    int64_t k = random_between(random, -rows - 2, columns + 2);
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "k", integer_of(context, k));
    add_tensor(context, &inputs, "upper", integer_of(context, upper));
    td_tensor y = result_in_both_builds(context, "trilu", &inputs);
    assert_string_equal(td_tensor_shape_text(&y).text, td_tensor_shape_text(&x).text);
    for (size_t at = 0; at < x.count; at++) {
        int64_t diagonal = (int64_t)at % columns - (int64_t)at / columns % rows;
        assert_int_equal(bits_at(&y, at), (upper ? diagonal >= k : diagonal <= k) ? bits_at(&x, at) : 0);
    }
    test_context_free(context);
}

static void trilu_matches_a_plain_loop(void **state) {
    (void)state;
    test_random random = {2};
    for (int round = 0; round < 600; round++) {
        test_shape shape = random_shape(&random, 2000);
        if (shape.rank >= 2) {
            check_trilu(&random, shape, round % 2);
        }
    }
    check_trilu(&random, (test_shape){3, {3, 451, 433}}, true);
    check_trilu(&random, (test_shape){2, {2, 530001}}, false);
}

static void add_number(td_context *context, td_values *inputs, const char *name, td_dtype dtype,
                       int64_t value) {
    uint64_t element;
    if (td_dtype_in(dtype, TD_FLOATS)) {
        td_store_float(dtype, &element, 0, (double)value);
    } else {
        assert_true(td_store_whole(dtype, &element, 0, value));
    }
    add_tensor(context, inputs, name, tensor_of(context, dtype, 0, NULL, &element));
}

static void check_range(test_random *random, td_dtype dtype, int64_t start, int64_t limit, int64_t delta) {
    td_context *context = random_context(random);
    td_values inputs = {0};
    add_number(context, &inputs, "start", dtype, start);
    add_number(context, &inputs, "limit", dtype, limit);
    add_number(context, &inputs, "delta", dtype, delta);
    td_tensor y = result_in_both_builds(context, "range", &inputs);
    size_t count = 0;
    for (int64_t value = start; delta > 0 ? value < limit : value > limit; value += delta) {
        assert_true(count < y.count && number_at(&y, count++) == value);
    }
    assert_int_equal(y.dtype, dtype);
    assert_int_equal(y.count, count);
    test_context_free(context);
}

static void range_matches_a_plain_loop(void **state) {
    (void)state;
    test_random random = {3};
    for (int round = 0; round < 400; round++) {
        td_dtype dtype = random_dtype(&random, TD_NUMBERS);
        int64_t least = td_dtype_in(dtype, TD_UNSIGNED) ? 0 : -128;
        int64_t start = random_between(&random, least, 127), limit = random_between(&random, least, 127);
        check_range(&random, dtype, start, limit,
                    random_between(&random, 1, 5) * (least && round % 2 ? -1 : 1));
    }
    check_range(&random, TD_INT32, 5, -900000, -3);
    check_range(&random, TD_FLOAT32, -7, 600000, 2);
}

static void constant_of_shape_fills_every_element(void **state) {
    test_random random = {4};
    for (int round = 0; round < 100; round++) {
        test_shape shape = random_shape(&random, round % 50 ? 300 : 600000);
        td_tensor value = random_tensor(*state, &random, random_dtype(&random, TD_NUMERIC), 0, NULL);
        td_values inputs = {0};
        add_tensor(*state, &inputs, "shape", list_of(*state, shape.rank, shape.sizes));
        add_tensor(*state, &inputs, "value", value);
        td_tensor y = result_in_both_builds(*state, "constant_of_shape", &inputs);
        assert_int_equal(y.dtype, value.dtype);
        assert_string_equal(td_tensor_shape_text(&y).text, td_list_text(shape.rank, shape.sizes).text);
        for (size_t at = 0; at < y.count; at++) {
            assert_int_equal(bits_at(&y, at), bits_at(&value, 0));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(split_matches_a_plain_loop),
        cmocka_unit_test(trilu_matches_a_plain_loop),
        cmocka_unit_test(range_matches_a_plain_loop),
        context_test(constant_of_shape_fills_every_element),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
