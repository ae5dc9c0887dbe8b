// The storage of a sparse index array.
#include "tensord/sparse.h"

static size_t bytes_of(const td_sparse *array, size_t rows) {
    return rows * (size_t)array->rank * sizeof *array->rows;
}

bool td_sparse_new(td_context *context, size_t max_indices, int rank, td_sparse *array) {
    if (rank < 0 || rank > TD_MAX_RANK) {
        return td_invalid(context, "rank %d is not between 0 and %d", rank, TD_MAX_RANK);
    }
    if (max_indices > INT64_MAX) {
        return td_fail(context, TD_TOO_LARGE, "%zu entries are more than int64 can count", max_indices);
    }
    td_tensor room;
    if (!td_tensor_new(context, TD_INT64, 2, (const int64_t[]){(int64_t)max_indices, rank}, &room)) {
        return false;
    }
    *array = (td_sparse){.rank = rank, .max_indices = max_indices, .rows = room.data, .buffer = room.buffer};
    return true;
}

td_sparse td_sparse_view(const td_tensor *indices, size_t count, int rank) {
    return (td_sparse){.rank = rank,
                       .count = count,
                       .max_indices = count,
                       .rows = indices->data,
                       .buffer = indices->buffer,
                       .shared = true};
}

td_tensor td_sparse_tensor(td_sparse *array) {
    array->shared = true;
    return (td_tensor){.dtype = TD_INT64,
                       .rank = 2,
                       .count = array->count * (size_t)array->rank,
                       .data = array->rows,
                       .buffer = array->buffer,
                       .shape = {(int64_t)array->count, array->rank}};
}

bool td_sparse_resize(td_context *context, td_sparse *array, size_t max_indices) {
    td_sparse resized;
    if (!td_sparse_new(context, max_indices, array->rank, &resized)) {
        return false;
    }
    resized.count = TD_MIN(array->count, max_indices);
    if (!td_copy(context, resized.rows, array->rows, bytes_of(array, resized.count))) {
        return false;
    }
    td_free(context, array->shared ? NULL : array->rows);
    *array = resized;
    return true;
}

bool td_sparse_append(td_context *context, td_sparse *array, const int64_t *rows, size_t count) {
    if (count > array->max_indices - array->count) {
        return td_invalid(context, "%zu entries and %zu new ones are more than max_indices (%zu)",
                          array->count, count, array->max_indices);
    }
    if ((array->shared && !td_sparse_resize(context, array, array->max_indices)) ||
        !td_copy(context, array->rows + array->count * (size_t)array->rank, rows, bytes_of(array, count))) {
        return false;
    }
    array->count += count;
    return true;
}
