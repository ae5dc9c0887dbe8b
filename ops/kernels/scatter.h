// Combining rows of updates into the rows of a tensor, in order.
#ifndef OPS_KERNELS_SCATTER_H
#define OPS_KERNELS_SCATTER_H

#include "ops/kernels/dispatch.h"
#include "tensord/dtype.h"

enum { SCATTER_NONE, SCATTER_ADD, SCATTER_MUL, SCATTER_MIN, SCATTER_MAX, SCATTER_REDUCTIONS };

// The first `columns` elements of row i of `from` go into row `slots[i]` of `to`.
typedef struct {
    void *to;
    const void *from;
    const size_t *slots;
    size_t count;
    size_t row_length;
    size_t columns;
    // For `count_wraps`: a number for each element of `to`.
    int64_t *wraps;
} scatter_rows;

// True where the addition of an integer wrapped.
typedef bool scatter_fn(const scatter_rows *rows);

typedef struct {
    scatter_fn *apply[TD_DTYPE_COUNT][SCATTER_REDUCTIONS];
    // Adds integers, and counts each element's wraps: one up past the greatest, one down past the least.
    scatter_fn *count_wraps[TD_DTYPE_COUNT];
} scatter_table;

TD_DECLARE_KERNELS(scatter_table, scatter_kernels)

#endif
