// Searching a sparse index array for rows that are out of bounds or out of order.
#include "ops/kernels/sparse_rows.h"

#include <inttypes.h>

#define FIRST_BLOCK 8

typedef struct {
    const td_sparse *array;
    const sparse_row_table *kernels;
    const int64_t *shape;
    unsigned wanted;
    size_t start;
    atomic_size_t first;
} flaw_search;

static unsigned flaws_in(const flaw_search *search, size_t begin, size_t end) {
    const td_sparse *array = search->array;
    unsigned flaws = 0;
    if ((search->wanted & TD_ROW_OUTSIDE) &&
        search->kernels->any_outside(td_sparse_at(array, begin), end - begin, array->rank, search->shape)) {
        flaws = TD_ROW_OUTSIDE;
    }
    begin = TD_MAX(begin, 1);
    if (search->wanted != TD_ROW_OUTSIDE && begin < end) {
        flaws |= search->kernels->order_flaws(td_sparse_at(array, begin), end - begin, array->rank);
    }
    return flaws & search->wanted;
}

static void search_piece(void *argument, size_t begin, size_t end) {
    flaw_search *search = argument;
    size_t longest = sparse_rows_in(SPARSE_BLOCK, search->array->rank);
    // The first block is short, because unsorted rows have a flaw among the first few.
    size_t block = FIRST_BLOCK;
    size_t row = search->start + begin;
    end += search->start;
    while (row < end && row < search->first && !flaws_in(search, row, TD_MIN(row + block, end))) {
        row += block;
        block = longest;
    }
    size_t known = search->first;
    if (row >= end || row >= known) {
        return;
    }
    while (!flaws_in(search, row, row + 1)) {
        row++;
    }
    td_keep_least(&search->first, row);
}

bool td_sparse_find(td_context *context, const td_sparse *array, const int64_t *shape, unsigned wanted,
                    size_t *row, unsigned *found) {
    size_t start = TD_MIN(*row, array->count);
    flaw_search search = {array, sparse_row_kernels(context), shape, wanted, start, array->count};
    // Rows of rank 0 are all alike, so two of them show every flaw.
    size_t total = array->rank > 0 ? array->count - start : TD_MIN(array->count - start, 2);
    if (!td_parallel(context, total, sparse_rows_in(SPARSE_PIECE, array->rank), search_piece, &search)) {
        return false;
    }
    *row = search.first;
    *found = *row < array->count ? flaws_in(&search, *row, *row + 1) : 0;
    return true;
}

bool td_sparse_validate(td_context *context, const td_sparse *array, const char *name, const int64_t *shape) {
    size_t row = 0;
    unsigned found;
    if (!td_sparse_find(context, array, shape, TD_ROW_OUTSIDE, &row, &found)) {
        return false;
    }
    const int64_t *coordinates = td_sparse_at(array, row);
    for (int axis = 0; coordinates && axis < array->rank; axis++) {
        if (coordinates[axis] < 0 || coordinates[axis] >= shape[axis]) {
            return td_invalid(context,
                              "%s row %zu, axis %d, value %" PRId64 " is outside shape %s; it must be at "
                              "least 0 and below %" PRId64,
                              name, row, axis, coordinates[axis], td_list_text(array->rank, shape).text,
                              shape[axis]);
        }
    }
    return true;
}
