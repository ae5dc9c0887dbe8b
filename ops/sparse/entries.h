// Passes over a sparse tensor's entries that several ops make.
#ifndef OPS_SPARSE_ENTRIES_H
#define OPS_SPARSE_ENTRIES_H

#include "ops/index/nonzero.h"
#include "ops/kernels/sparse_rows.h"
#include "ops/sparse/triple.h"

// td_parallel over the rows. Rows of rank 0 must have values, which bound their count.
TD_CHECKED static inline bool sparse_for_entries(td_context *context, const td_sparse *array,
                                                 td_piece_fn *run, void *argument) {
    return td_parallel(context, array->count, sparse_rows_in(SPARSE_PIECE, array->rank), run, argument);
}

// An array of `count` rows, all of which the caller must write.
TD_CHECKED bool sparse_rows_new(td_context *context, size_t count, int rank, td_sparse *array);

// Keeps the entries at the set bits, in new memory, with `origin` (or NULL) taken from their coordinates.
TD_CHECKED bool sparse_triple_select(td_context *context, sparse_triple *triple, const td_nonzero *kept,
                                     const int64_t *origin);

// One coordinate of every row, as int64 [count].
TD_CHECKED bool sparse_take_axis(td_context *context, const td_sparse *array, int axis, td_tensor *list);

#endif
