// The sparse index array: the coordinates of a sparse tensor's entries, one row each. Every sparse op stands
// on it. Its memory belongs to the context.
#ifndef TENSORD_SPARSE_H
#define TENSORD_SPARSE_H

#include "tensord/tensor.h"

// Read the fields freely, and change them through the functions below.
typedef struct {
    int rank;
    // Rows of rank 0 hold no bytes, so their count has no bound in memory: never loop over them.
    size_t count;
    size_t max_indices;
    int64_t *rows;
    td_buffer *buffer;
    // The rows are a tensor's too, so the array copies them before it writes.
    bool shared;
} td_sparse;

// An empty array with room for `max_indices` rows.
TD_CHECKED bool td_sparse_new(td_context *context, size_t max_indices, int rank, td_sparse *array);

// A full array over `count` rows in an int64 tensor, without a copy.
td_sparse td_sparse_view(const td_tensor *indices, size_t count, int rank);

// The rows as an int64 tensor of shape [count, rank], which later changes to the array leave alone.
td_tensor td_sparse_tensor(td_sparse *array);

static inline size_t td_sparse_count(const td_sparse *array) {
    return array->count;
}

// The coordinates in a row, or NULL where there is no such row.
static inline const int64_t *td_sparse_at(const td_sparse *array, size_t row) {
    return row < array->count ? array->rows + row * (size_t)array->rank : NULL;
}

// Adds `count` rows. More than `max_indices` in all is an error, and adds none.
TD_CHECKED bool td_sparse_append(td_context *context, td_sparse *array, const int64_t *rows, size_t count);

// Drops the rows and keeps the capacity.
static inline void td_sparse_clear(td_sparse *array) {
    array->count = 0;
}

// Changes the capacity, and drops the rows beyond it.
TD_CHECKED bool td_sparse_resize(td_context *context, td_sparse *array, size_t max_indices);

// Fails at the first coordinate outside `shape`, with `name`, its row, its axis and its value. An op
// puts the name in backticks. Here and below, a shape has `rank` dimensions, none negative.
TD_CHECKED bool td_sparse_validate(td_context *context, const td_sparse *array, const char *name,
                                   const int64_t *shape);

typedef enum {
    TD_ROW_OUTSIDE = 1,
    // Below the row before it, in lexicographic order.
    TD_ROW_DESCENDS = 2,
    // Equal to the row before it.
    TD_ROW_REPEATS = 4,
    // Above the row before it.
    TD_ROW_ASCENDS = 8,
} td_row_flaw;

// Advances `*row` to the next row, itself included, that has one of the flaws in `wanted`, and gives those
// that it has. Without one, `*row` is the count and `*found` is 0. Only TD_ROW_OUTSIDE needs `shape`.
TD_CHECKED bool td_sparse_find(td_context *context, const td_sparse *array, const int64_t *shape,
                               unsigned wanted, size_t *row, unsigned *found);

// Sorts the rows in lexicographic order, stably, and replaces `values` ([count], or NULL) with a tensor in
// the same order. Sorted rows are not copied. An op may give `shape`, to have the rows validated as its
// argument `indices`; others give NULL.
TD_CHECKED bool td_sparse_sort_with_values(td_context *context, td_sparse *array, const int64_t *shape,
                                           td_tensor *values);

#endif
