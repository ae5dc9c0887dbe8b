#include "tests/unit/support/shapes.h"

#include <math.h>
#include <string.h>

static td_values request(td_context *context, td_tensor x, int length, const int64_t *strides) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "strides", list_of(context, length, strides));
    return inputs;
}

static void assert_gives(td_context *context, const td_values *inputs, td_tensor expected) {
    td_values results = call_op(context, "dilate", inputs);
    td_tensor y = result_named(&results, "y");
    assert_tensors_equal(&y, &expected);
}

static td_tensor plain_dilate(td_context *context, const td_tensor *x, const int64_t *strides,
                              const void *fill) {
    int64_t shape[TD_MAX_RANK] = {0};
    for (int axis = 0; axis < x->rank; axis++) {
        shape[axis] = x->shape[axis] ? (x->shape[axis] - 1) * strides[axis] + 1 : 0;
    }
    td_tensor y;
    assert_true(td_tensor_new(context, x->dtype, x->rank, shape, &y));
    size_t width = td_dtype_size(x->dtype);
    for (size_t i = 0; i < y.count; i++) {
        memcpy((char *)y.data + i * width, fill, width);
    }
    for (size_t i = 0; i < x->count; i++) {
        int64_t rest = (int64_t)i, offset = 0, weight = 1;
        for (int axis = x->rank - 1; axis >= 0 && x->shape[axis] > 0; axis--) {
            offset += rest % x->shape[axis] * strides[axis] * weight;
            rest /= x->shape[axis];
            weight *= shape[axis];
        }
        memcpy((char *)y.data + (size_t)offset * width, (const char *)x->data + i * width, width);
    }
    return y;
}

static void check_random_case(test_random *random, int64_t most_elements, int64_t most_growth) {
    td_context *context = random_context(random);
    test_shape shape = random_shape(random, most_elements);
    int64_t strides[TD_MAX_RANK] = {0};
    for (int axis = shape.rank - 1; axis >= 0; axis--) {
        int64_t longest = random_bits(random) % 8 ? TD_MIN(4, most_growth) : most_growth;
        strides[axis] = random_bits(random) % 4 ? random_between(random, 1, longest) : 1;
        most_growth /= strides[axis];
    }
    td_tensor x = random_tensor(context, random, random_dtype(random, TD_NUMERIC), shape.rank, shape.sizes);
    td_tensor fill = random_tensor(context, random, x.dtype, 0, NULL);
    td_values inputs = request(context, x, x.rank, strides);
    bool filled = random_bits(random) % 4;
    if (filled) {
        add_tensor(context, &inputs, "dilation_value", fill);
    }
    assert_gives(context, &inputs, plain_dilate(context, &x, strides, filled ? fill.data : &(uint64_t){0}));
    test_context_free(context);
}

static void matches_a_plain_loop(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 3000; round++) {
        check_random_case(&random, 2000, 30);
    }
    for (int round = 0; round < 500; round++) {
        check_random_case(&random, 20, 20000);
    }
    for (int round = 0; round < 80; round++) {
        check_random_case(&random, 150000, 16);
    }
}

static void keeps_empty_and_single_axes(void **state) {
    (void)state;
    td_context *context = test_context_new(true, 1);
    td_values inputs = request(context, tensor_of(context, TD_INT8, 2, (const int64_t[]){0, 2}, NULL), 2,
                               (const int64_t[]){3, 2});
    assert_gives(context, &inputs, tensor_of(context, TD_INT8, 2, (const int64_t[]){0, 3}, NULL));
    inputs = request(context, tensor_of(context, TD_INT8, 2, (const int64_t[]){1, 2}, "ab"), 2,
                     (const int64_t[]){INT64_MAX, 2});
    assert_gives(context, &inputs, tensor_of(context, TD_INT8, 2, (const int64_t[]){1, 3}, "a\0b"));
    test_context_free(context);
}

static void fills_exactly_or_refuses(void **state) {
    (void)state;
    td_context *context = test_context_new(true, 1);
    const int64_t two[] = {2}, three[] = {3};
    td_values inputs = request(context, list_of(context, 2, (const int64_t[]){1, 2}), 1, two);
    add_tensor(context, &inputs, "dilation_value", integer_of(context, INT64_MAX));
    assert_gives(context, &inputs, list_of(context, 3, (const int64_t[]){1, INT64_MAX, 2}));

    inputs = request(context, tensor_of(context, TD_FLOAT32, 1, two, (const float[]){1, 2}), 1, two);
    add_tensor(context, &inputs, "dilation_value", tensor_of(context, TD_FLOAT64, 0, NULL, &(double){NAN}));
    assert_gives(context, &inputs, tensor_of(context, TD_FLOAT32, 1, three, (const float[]){1, NAN, 2}));

    inputs = request(context, tensor_of(context, TD_UINT8, 1, two, "ab"), 1, two);
    add_tensor(context, &inputs, "dilation_value", integer_of(context, 256));
    assert_op_fails(context, "dilate", &inputs, TD_INVALID_ARGUMENT, "dilation_value");
    td_values_find(&inputs, "dilation_value")->tensor = list_of(context, 2, (const int64_t[]){1, 2});
    assert_op_fails(context, "dilate", &inputs, TD_INVALID_ARGUMENT, "shape [2] but must be one number");
    test_context_free(context);
}

static void refuses_bad_strides(void **state) {
    (void)state;
    const struct {
        int length;
        td_code code;
        int64_t strides[3];
        const char *message;
    } cases[] = {
        {3, TD_INVALID_ARGUMENT, {1, 1, 1}, "dilate: strides has 3 entries but x has rank 2"},
        {1, TD_INVALID_ARGUMENT, {2}, "strides has 1 entry but x has rank 2"},
        {2, TD_INVALID_ARGUMENT, {1, 0}, "strides[1] is 0"},
        {2, TD_INVALID_ARGUMENT, {-2, 1}, "strides[0] is -2"},
        {2, TD_TOO_LARGE, {INT64_MAX, 1}, "axis 0 of x [2,3]"},
        {2, TD_TOO_LARGE, {1, INT64_MAX}, "axis 1 of x [2,3]"},
        {2, TD_TOO_LARGE, {INT64_C(1) << 40, INT64_C(1) << 40}, "overflows 64 bits"},
        {2, TD_TOO_LARGE, {1000000, 1000000}, "max_memory"},
    };
    td_context *context = test_context_new(true, 1);
    td_tensor x = tensor_of(context, TD_UINT8, 2, (const int64_t[]){2, 3}, "abcdef");
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        td_values inputs = request(context, x, cases[i].length, cases[i].strides);
        assert_op_fails(context, "dilate", &inputs, cases[i].code, cases[i].message);
    }
    test_context_free(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_a_plain_loop),
        cmocka_unit_test(keeps_empty_and_single_axes),
        cmocka_unit_test(fills_exactly_or_refuses),
        cmocka_unit_test(refuses_bad_strides),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
