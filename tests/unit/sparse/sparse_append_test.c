#include "tests/unit/support/sparse.h"

static td_tensor rows_between(td_context *c, const td_tensor *tensor, int64_t begin, int64_t end) {
    size_t row_size = td_tensor_bytes(tensor) / (size_t)TD_MAX(tensor->shape[0], 1);
    return tensor_of(c, tensor->dtype, tensor->rank, (int64_t[]){end - begin, tensor->shape[1]},
                     (const char *)tensor->data + (size_t)begin * row_size);
}

static void appending_undoes_a_split(void **state) {
    (void)state;
    static const int64_t shape[] = {7, INT64_MAX, 1, 300, 2};
    test_random random = {1};
    for (int round = 0; round < 400; round++) {
        td_context *c = random_context(&random);
        int rank = (int)random_between(&random, 0, 5);
        int64_t count = random_between(&random, 0, 40) + (round % 100 ? 0 : 300000);
        int64_t cut = random_between(&random, 0, count);
        td_tensor indices = random_indices(c, &random, count, rank, shape);
        td_tensor values = random_tensor(c, &random, random_dtype(&random, TD_NUMERIC), 1, &count);
        td_values inputs = sparse_inputs(c, rows_between(c, &indices, 0, cut),
                                         rows_between(c, &values, 0, cut), list_of(c, rank, shape));
        add_tensor(c, &inputs, "new_indices", rows_between(c, &indices, cut, count));
        add_tensor(c, &inputs, "new_values", rows_between(c, &values, cut, count));
        if (round % 3) {
            add_tensor(c, &inputs, "max_indices", integer_of(c, round % 3 == 1 ? count : INT64_MAX));
        }
        td_values results = call_op(c, "sparse_append", &inputs);
        assert_result(&results, "indices", indices);
        assert_result(&results, "values", values);
        assert_result(&results, "shape", list_of(c, rank, shape));
        test_context_free(c);
    }
}

static void refuse(td_context *c, const char *name, td_tensor replacement, const char *text) {
    td_values inputs = sparse_inputs(c, INDICES(c, 2, 0, 1), LIST(c, 5), LIST(c, 2, 3));
    add_tensor(c, &inputs, "new_indices", INDICES(c, 2, 1, 1, 1, 2));
    add_tensor(c, &inputs, "new_values", LIST(c, 6, 7));
    add_tensor(c, &inputs, "max_indices", integer_of(c, 3));
    td_values_find(&inputs, name)->tensor = replacement;
    assert_op_fails(c, "sparse_append", &inputs, TD_INVALID_ARGUMENT, text);
}

static void bad_arguments_are_named(void **state) {
    (void)state;
    td_context *c = test_context_new(true, 1);
    refuse(c, "max_indices", integer_of(c, 2), "make 3, more than max_indices (2)");
    refuse(c, "max_indices", integer_of(c, -1), "max_indices is -1");
    refuse(c, "indices", INDICES(c, 2, 2, 0), ": indices row 0, axis 0, value 2");
    refuse(c, "new_indices", INDICES(c, 2, 1, 1, 1, 3), "new_indices row 1, axis 1, value 3");
    refuse(c, "new_indices", INDICES(c, 1, 1), "new_indices has shape [1,1] but shape [2,3] has rank 2");
    refuse(c, "new_values", LIST(c, 6), "new_values has shape [1] but must be [2]");
    refuse(c, "new_values", tensor_of(c, TD_FLOAT32, 1, (int64_t[]){2}, (float[]){6, 7}), "cast");
    test_context_free(c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(appending_undoes_a_split),
        cmocka_unit_test(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
