#include "tests/unit/support/support.h"

#include <string.h>

static td_values request(td_context *context, td_tensor x, int64_t stride) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "stride", integer_of(context, stride));
    return inputs;
}

static void assert_gives(td_context *context, td_values inputs, td_tensor expected) {
    td_values results = call_op(context, "reorg", &inputs);
    td_tensor y = result_named(&results, "y");
    assert_tensors_equal(&y, &expected);
}

// The layer's own index formula: the result, read in the shape of x, samples x read as [N, C/s^2, H*s, W*s].
static td_tensor plain_reorg(td_context *context, const td_tensor *x, int64_t s) {
    int64_t channels = x->shape[1], height = x->shape[2], width = x->shape[3], groups = channels / (s * s);
    td_tensor y;
    assert_true(td_tensor_new(context, x->dtype, 4,
                              (const int64_t[]){x->shape[0], channels * s * s, height / s, width / s}, &y));
    int64_t size = (int64_t)td_dtype_size(x->dtype);
    for (int64_t i = 0; i < (int64_t)y.count; i++) {
        int64_t w = i % width, h = i / width % height, c = i / width / height % channels;
        int64_t n = i / width / height / channels, phase = c / groups;
        int64_t row = (n * groups + c % groups) * height * s + h * s + phase / s;
        memcpy((char *)y.data + i * size,
               (const char *)x->data + (row * width * s + w * s + phase % s) * size, (size_t)size);
    }
    return y;
}

static void matches_the_index_formula(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 1200; round++) {
        td_context *context = random_context(&random);
        int64_t s = random_between(&random, 1, 5);
        int64_t shape[] = {random_between(&random, round % 20 != 1, 2), s * s * random_between(&random, 1, 2),
                           s * random_between(&random, round % 20 != 2, round % 30 ? 2 : 70),
                           s * random_between(&random, 1, round % 4 == 3 ? 3 : 100 / s)};
        td_tensor x = random_tensor(context, &random, random_dtype(&random, TD_NUMERIC), 4, shape);
        assert_gives(context, request(context, x, s), plain_reorg(context, &x, s));
        test_context_free(context);
    }
}

static void is_not_space_to_depth(void **state) {
    (void)state;
    td_context *context = test_context_new(true, 1);
    const uint8_t counting[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const uint8_t moved[] = {0, 2, 8, 10, 1, 3, 9, 11, 4, 6, 12, 14, 5, 7, 13, 15};
    td_tensor x = tensor_of(context, TD_UINT8, 4, (const int64_t[]){1, 4, 2, 2}, counting);
    td_values inputs = request(context, x, 2);
    assert_gives(context, inputs, tensor_of(context, TD_UINT8, 4, (const int64_t[]){1, 16, 1, 1}, moved));
    inputs.count = 1; // The stride is 1 by default.
    assert_gives(context, inputs, x);
    test_context_free(context);
}

static void refuses_what_the_stride_does_not_divide(void **state) {
    (void)state;
    const int64_t huge = INT64_C(1) << 31;
    const struct {
        int rank;
        int64_t shape[4], stride;
        const char *message;
    } cases[] = {
        {3, {4, 2, 2}, 2, "shape [4,2,2] but must have rank 4"},
        {4, {1, 4, 2, 2}, 0, "stride is 0"},
        {4, {1, 4, 2, 2}, -2, "stride is -2"},
        {4, {1, 4, 3, 2}, 2, "stride 2 does not divide H = 3"},
        {4, {1, 4, 2, 5}, 2, "stride 2 does not divide W = 5"},
        {4, {1, 6, 2, 2}, 2, "space_to_depth"},
        {4, {1, 4, 0, 0}, INT64_MAX, "overflows 64 bits"},
        {4, {1, huge * huge, 0, 0}, huge, "overflows 64 bits"},
    };
    test_random random = {2};
    td_context *context = test_context_new(true, 1);
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        td_tensor x = random_tensor(context, &random, TD_FLOAT32, cases[i].rank, cases[i].shape);
        td_values inputs = request(context, x, cases[i].stride);
        assert_op_fails(context, "reorg", &inputs, TD_INVALID_ARGUMENT, cases[i].message);
    }
    td_tensor empty = tensor_of(context, TD_INT8, 4, (const int64_t[]){1, 0, 0, 0}, NULL);
    assert_gives(context, request(context, empty, INT64_MAX), empty);
    test_context_free(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_the_index_formula),
        cmocka_unit_test(is_not_space_to_depth),
        cmocka_unit_test(refuses_what_the_stride_does_not_divide),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
