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
} scatter_rows;

typedef void scatter_fn(const scatter_rows *rows);

typedef struct {
    scatter_fn *apply[TD_DTYPE_COUNT][SCATTER_REDUCTIONS];
} scatter_table;

TD_DECLARE_KERNELS(scatter_table, scatter_kernels)

#endif
