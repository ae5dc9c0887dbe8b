// How every sparse op reads indices, values and shape, seen through sparse_sort.
#include "tests/unit/support/sparse.h"

static void assert_reads(td_context *c, td_tensor indices, td_tensor shape, td_tensor expected) {
    td_values inputs = sparse_inputs(c, indices, LEFT_OUT, shape);
    td_values results = call_op(c, "sparse_sort", &inputs);
    assert_result(&results, "indices", expected);
}

static void indices_may_be_flat_empty_and_of_any_integer_dtype(void **state) {
    (void)state;
    td_context *c = test_context_new(true, 1);
    td_tensor flat = LIST(c, 1, 0, 0, 2);
    td_tensor none = list_of(c, 0, NULL);
    assert_reads(c, flat, LEFT_OUT, INDICES(c, 1, 0, 0, 1, 2));
    assert_reads(c, none, LIST(c, 2, 3), as_rows(none, 2));
    assert_reads(c, none, none, rows_of_rank_0(c, 0));
    assert_reads(c, tensor_of(c, TD_FLOAT64, 1, (int64_t[]){0}, NULL), LEFT_OUT, as_rows(none, 1));
    for (td_dtype dtype = TD_INT8; dtype <= TD_UINT64; dtype++) {
        td_tensor narrow;
        assert_true(td_tensor_convert(c, "indices", &flat, dtype, &narrow));
        assert_reads(c, narrow, LIST(c, 2, 3), INDICES(c, 2, 0, 2, 1, 0));
    }
    test_context_free(c);
}

static void refuse(td_context *c, td_tensor indices, td_tensor values, td_tensor shape, const char *text) {
    td_values inputs = sparse_inputs(c, indices, values, shape);
    assert_op_fails(c, "sparse_sort", &inputs, TD_INVALID_ARGUMENT, text);
}

static void arguments_that_do_not_fit_are_named(void **state) {
    (void)state;
    td_context *c = test_context_new(true, 1);
    td_tensor shape = LIST(c, 2, 3);
    td_tensor two_by_three = INDICES(c, 3, 0, 1, 1, 2, 0, 2);
    td_tensor many = list_of(c, 66, (int64_t[66]){0});
    refuse(c, two_by_three, LEFT_OUT, shape, "has rank 2; it looks transposed");
    refuse(c, two_by_three, LIST(c, 7, 8, 9), LEFT_OUT, "indices [2,3]; it looks transposed");
    refuse(c, as_rows(many, 33), LEFT_OUT, LEFT_OUT, "limit of 32; it looks transposed");
    refuse(c, LIST(c, 0, 1, 2), LEFT_OUT, shape, "3 numbers, which do not make rows of 2");
    refuse(c, LIST(c, 0), LEFT_OUT, list_of(c, 0, NULL), "do not make rows of 0");
    refuse(c, tensor_of(c, TD_INT64, 3, (int64_t[]){1, 1, 2}, (int64_t[]){0, 0}), LEFT_OUT, shape,
           "must be [entries, rank]");
    refuse(c, two_by_three, INDICES(c, 2, 7, 8, 9, 10), LEFT_OUT, "values has shape [2,2] but must be [2]");
    refuse(c, LIST(c, 0, 1), LEFT_OUT, LIST(c, 2, -1), "negative dimension -1 on axis 1");
    refuse(c, many, LEFT_OUT, list_of(c, 33, many.data), "shape has rank 33");
    refuse(c, tensor_of(c, TD_FLOAT32, 1, (int64_t[]){1}, (float[]){1}), LEFT_OUT, LEFT_OUT, "is float32");
    test_context_free(c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(indices_may_be_flat_empty_and_of_any_integer_dtype),
        cmocka_unit_test(arguments_that_do_not_fit_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
