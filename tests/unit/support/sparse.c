#include "tests/unit/support/sparse.h"

#include "tests/unit/support/numbers.h"

#include <stdlib.h>
#include <string.h>

td_tensor as_rows(td_tensor flat, int rank) {
    flat.rank = 2;
    flat.shape[0] = (int64_t)flat.count / rank;
    flat.shape[1] = rank;
    return flat;
}

td_tensor rows_of_rank_0(td_context *context, int64_t count) {
    return tensor_of(context, TD_INT64, 2, (int64_t[]){count, 0}, NULL);
}

td_tensor random_indices(td_context *context, test_random *random, int64_t count, int rank,
                         const int64_t *shape) {
    td_tensor indices = random_tensor(context, random, TD_INT64, 2, (int64_t[]){count, rank});
    uint64_t *coordinates = indices.data;
    for (size_t i = 0; i < indices.count; i++) {
        coordinates[i] %= (uint64_t)shape[i % (size_t)rank];
    }
    return indices;
}

td_values sparse_inputs(td_context *context, td_tensor indices, td_tensor values, td_tensor shape) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "indices", indices);
    if (values.data) {
        add_tensor(context, &inputs, "values", values);
    }
    if (shape.data) {
        add_tensor(context, &inputs, "shape", shape);
    }
    return inputs;
}

int compare_rows(const int64_t *a, const int64_t *b, int64_t rank) {
    for (int64_t axis = 0; axis < rank; axis++) {
        if (a[axis] != b[axis]) {
            return a[axis] < b[axis] ? -1 : 1;
        }
    }
    return 0;
}

static int compare_row_numbers(const void *left, const void *right, void *argument) {
    const td_tensor *indices = argument;
    const int64_t *rows = indices->data;
    size_t rank = (size_t)indices->shape[1];
    size_t a = *(const size_t *)left;
    size_t b = *(const size_t *)right;
    int order = compare_rows(rows + a * rank, rows + b * rank, indices->shape[1]);
    return order ? order : (a > b) - (a < b);
}

size_t *sorted_order(td_context *context, const td_tensor *indices) {
    size_t count = (size_t)indices->shape[0];
    size_t *order = td_allocate(context, count, sizeof *order);
    assert_non_null(order);
    for (size_t row = 0; row < count; row++) {
        order[row] = row;
    }
    qsort_r(order, count, sizeof *order, compare_row_numbers, (void *)indices);
    return order;
}

td_tensor take_rows(td_context *context, const td_tensor *tensor, const size_t *order) {
    td_tensor taken = tensor_of(context, tensor->dtype, tensor->rank, tensor->shape, tensor->data);
    size_t count = (size_t)tensor->shape[0];
    size_t size = td_tensor_bytes(tensor) / TD_MAX(count, 1);
    for (size_t row = 0; row < count; row++) {
        memcpy((char *)taken.data + row * size, (const char *)tensor->data + order[row] * size, size);
    }
    return taken;
}

void assert_result(const td_values *results, const char *name, td_tensor expected) {
    if (!expected.data) {
        assert_null(td_values_find(results, name));
        return;
    }
    td_tensor actual = result_named(results, name);
    assert_tensors_equal(&actual, &expected);
}

void make_sums_fit(td_context *context, const td_tensor *indices, const td_tensor *values) {
    const size_t *order = sorted_order(context, indices);
    const int64_t *rows = indices->data;
    size_t rank = (size_t)indices->shape[1], longest = 1;
    for (size_t i = 1, run = 1; i < values->count; i++) {
        run = compare_rows(rows + order[i - 1] * rank, rows + order[i] * rank, (int)rank) == 0 ? run + 1 : 1;
        longest = TD_MAX(longest, run);
    }
    shrink_integers(values, longest);
}
