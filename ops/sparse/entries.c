#include "ops/sparse/entries.h"

bool sparse_rows_new(td_context *context, size_t count, int rank, td_sparse *array) {
    if (!td_sparse_new(context, count, rank, array)) {
        return false;
    }
    array->count = count;
    return true;
}

void sparse_number_entries(void *order, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++) {
        ((uint64_t *)order)[i] = i;
    }
}

typedef struct {
    const int64_t *from;
    const int64_t *origin;
    td_sparse to;
} row_selection;

TD_INLINE void select_rows(const row_selection *selection, const td_nonzero_batch *batch, size_t rank) {
    int64_t *restrict to = selection->to.rows + batch->done * rank;
    const int64_t *from = selection->from + batch->first * rank;
    const int64_t *origin = selection->origin;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        for (size_t axis = 0; axis < rank; axis++) {
            to[i * rank + axis] = from[batch->positions[i] * rank + axis] - origin[axis];
        }
    }
}

static void select_batch(void *argument, const td_nonzero_batch *batch) {
    const row_selection *selection = argument;
    SPARSE_WITH_RANK(selection->to.rank, select_rows(selection, batch, rank))
}

bool sparse_triple_select(td_context *context, sparse_triple *triple, const td_nonzero *kept,
                          const int64_t *origin) {
    static const int64_t zeros[TD_MAX_RANK];
    row_selection selection = {.from = triple->indices.rows, .origin = origin ? origin : zeros};
    const td_tensor *from = &triple->values;
    td_tensor values;
    if (!sparse_rows_new(context, kept->count, triple->indices.rank, &selection.to) ||
        !td_tensor_new(context, from->dtype, 1, (const int64_t[]){(int64_t)kept->count}, &values) ||
        !td_nonzero_visit(context, kept, select_batch, &selection) ||
        !td_nonzero_select(context, kept, from->data, td_dtype_size(from->dtype), values.data)) {
        return false;
    }
    triple->indices = selection.to;
    triple->values = values;
    return true;
}

typedef struct {
    const int64_t *from;
    size_t rank;
    int64_t *to;
} axis_copy;

static void copy_axis_piece(void *argument, size_t begin, size_t end) {
    const axis_copy copy = *(const axis_copy *)argument;
    for (size_t i = begin; i < end; i++) {
        copy.to[i] = copy.from[i * copy.rank];
    }
}

bool sparse_take_axis(td_context *context, const td_sparse *array, int axis, td_tensor *list) {
    return td_tensor_new(context, TD_INT64, 1, (const int64_t[]){(int64_t)array->count}, list) &&
           (array->count == 0 ||
            sparse_for_entries(context, array, copy_axis_piece,
                               &(axis_copy){array->rows + axis, (size_t)array->rank, list->data}));
}
