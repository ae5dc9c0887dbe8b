#include "tensord/sparse.h"
#include "tests/unit/support/sparse.h"

static void assert_rows(const td_sparse *array, td_tensor expected) {
    assert_int_equal(td_sparse_count(array), expected.shape[0]);
    assert_memory_equal(td_sparse_at(array, 0), expected.data, td_tensor_bytes(&expected));
    assert_null(td_sparse_at(array, td_sparse_count(array)));
}

static void rows_are_appended_up_to_the_capacity(void **state) {
    (void)state;
    td_context *c = test_context_new(true, 1);
    td_sparse array;
    assert_true(td_sparse_new(c, 3, 2, &array));
    assert_null(td_sparse_at(&array, 0));
    assert_true(td_sparse_append(c, &array, (int64_t[]){1, 2, 3, 4}, 2));
    assert_false(td_sparse_append(c, &array, (int64_t[]){5, 6, 7, 8}, 2));
    assert_error(c, TD_INVALID_ARGUMENT, "max_indices (3)");
    assert_true(td_sparse_append(c, &array, (int64_t[]){5, 6}, 1));
    assert_rows(&array, INDICES(c, 2, 1, 2, 3, 4, 5, 6));
    assert_int_equal(td_sparse_at(&array, 1)[1], 4);
    td_sparse_clear(&array);
    assert_int_equal(array.max_indices, 3);
    assert_true(td_sparse_append(c, &array, (int64_t[]){9, 8}, 1));
    assert_rows(&array, INDICES(c, 2, 9, 8));
    assert_false(td_sparse_new(c, 1, TD_MAX_RANK + 1, &array));
    assert_error(c, TD_INVALID_ARGUMENT, "rank 33");
    test_context_free(c);
}

static void resizing_keeps_the_rows_that_fit(void **state) {
    (void)state;
    td_context *c = test_context_new(true, 1);
    td_tensor indices = INDICES(c, 1, 1, 2);
    td_sparse array = td_sparse_view(&indices, 2, 1);
    assert_true(td_sparse_resize(c, &array, 3));
    assert_true(td_sparse_append(c, &array, (int64_t[]){3}, 1));
    assert_false(td_sparse_resize(c, &array, SIZE_MAX));
    assert_error(c, TD_TOO_LARGE, "entries");
    assert_rows(&array, INDICES(c, 1, 1, 2, 3));
    assert_true(td_sparse_resize(c, &array, 1));
    assert_int_equal(array.max_indices, 1);
    assert_rows(&array, INDICES(c, 1, 1));
    test_context_free(c);
}

static void tensors_never_change_with_the_array(void **state) {
    (void)state;
    td_context *c = test_context_new(true, 1);
    td_tensor viewed = INDICES(c, 1, 1);
    td_sparse array = td_sparse_view(&viewed, 1, 1);
    td_sparse_clear(&array);
    assert_true(td_sparse_append(c, &array, (int64_t[]){2}, 1));
    td_tensor exported = td_sparse_tensor(&array);
    td_sparse_clear(&array);
    assert_true(td_sparse_append(c, &array, (int64_t[]){3}, 1));
    assert_int_equal(*(int64_t *)viewed.data, 1);
    assert_int_equal(*(int64_t *)exported.data, 2);
    assert_rows(&array, INDICES(c, 1, 3));
    test_context_free(c);
}

static void sorting_moves_the_values_and_keeps_the_capacity(void **state) {
    (void)state;
    td_context *c = test_context_new(true, 1);
    td_sparse array;
    assert_true(td_sparse_new(c, 4, 2, &array));
    assert_true(td_sparse_append(c, &array, (int64_t[]){1, 0, 0, 2, 0, 1}, 3));
    assert_true(td_sparse_validate(c, &array, "rows", (int64_t[]){2, 3}));
    assert_false(td_sparse_validate(c, &array, "rows", (int64_t[]){2, 2}));
    assert_error(c, TD_INVALID_ARGUMENT, "rows row 1, axis 1, value 2");
    td_tensor values = LIST(c, 7, 8);
    assert_false(td_sparse_sort_with_values(c, &array, NULL, &values));
    assert_error(c, TD_INVALID_ARGUMENT, "must be [3]");
    values = LIST(c, 7, 8, 9);
    assert_true(td_sparse_sort_with_values(c, &array, NULL, &values));
    assert_memory_equal(values.data, LIST(c, 9, 8, 7).data, 3 * sizeof(int64_t));
    assert_true(td_sparse_append(c, &array, (int64_t[]){0, 0}, 1));
    assert_rows(&array, INDICES(c, 2, 0, 1, 0, 2, 1, 0, 0, 0));
    test_context_free(c);
}

static const td_host *plain_host;
static int rounds_left;

static bool cancel_at_a_round(td_context *context, size_t pieces, td_piece_fn *run, void *argument) {
    if (rounds_left-- == 0) {
        context->cancel = TD_DEADLINE_EXCEEDED;
    }
    return plain_host->parallel(context, pieces, run, argument);
}

// The far row puts the others in one large bucket, and makes the key wider than a word.
static void a_sort_can_be_cancelled_at_every_stage(void **state) {
    (void)state;
    test_random random = {1};
    td_context *c = test_context_new(true, 2);
    plain_host = c->host;
    td_host host = {plain_host->allocate, plain_host->resize, plain_host->release, cancel_at_a_round, NULL};
    c->host = &host;
    td_tensor indices = random_indices(c, &random, 140000, 2, (int64_t[]){1000, 1000});
    *(int64_t *)indices.data = INT64_MAX;
    td_sparse array = td_sparse_view(&indices, 140000, 2);
    int stages = 0;
    for (rounds_left = 0; !td_sparse_sort_with_values(c, &array, NULL, NULL); rounds_left = ++stages) {
        assert_error(c, TD_DEADLINE_EXCEEDED, "cancelled");
        assert_ptr_equal(array.rows, indices.data);
        c->cancel = TD_OK;
    }
    assert_int_equal(c->cancel, TD_OK);
    assert_true(stages > 10);
    assert_rows(&array, take_rows(c, &indices, sorted_order(c, &indices)));
    test_context_free(c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_appended_up_to_the_capacity),
        cmocka_unit_test(resizing_keeps_the_rows_that_fit),
        cmocka_unit_test(tensors_never_change_with_the_array),
        cmocka_unit_test(sorting_moves_the_values_and_keeps_the_capacity),
        cmocka_unit_test(a_sort_can_be_cancelled_at_every_stage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
