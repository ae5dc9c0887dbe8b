// Passes over a sparse tensor's entries that several ops make.
#ifndef OPS_SPARSE_ENTRIES_H
#define OPS_SPARSE_ENTRIES_H

#include "ops/index/nonzero.h"
#include "ops/kernels/sparse_rows.h"
#include "ops/sparse/triple.h"

TD_INLINE bool sparse_rows_equal(const int64_t *rows, size_t rank, size_t one, size_t other) {
    int64_t difference = 0;
    for (size_t axis = 0; axis < rank; axis++) {
        difference |= rows[one * rank + axis] ^ rows[other * rank + axis];
    }
    return difference == 0;
}

// td_parallel over the rows. Rows of rank 0 must have values, which bound their count.
TD_CHECKED static inline bool sparse_for_entries(td_context *context, const td_sparse *array,
                                                 td_piece_fn *run, void *argument) {
    return td_parallel(context, array->count, sparse_rows_in(SPARSE_PIECE, array->rank), run, argument);
}

// A td_piece_fn that sets item i of a list of 64-bit integers to i.
void sparse_number_entries(void *order, size_t begin, size_t end);

// An array of `count` rows, all of which the caller must write.
TD_CHECKED bool sparse_rows_new(td_context *context, size_t count, int rank, td_sparse *array);

// Keeps the entries at the set bits, in new memory, with `origin` (or NULL) taken from their coordinates.
TD_CHECKED bool sparse_triple_select(td_context *context, sparse_triple *triple, const td_nonzero *kept,
                                     const int64_t *origin);

// One coordinate of every row, as int64 [count].
TD_CHECKED bool sparse_take_axis(td_context *context, const td_sparse *array, int axis, td_tensor *list);

#endif
