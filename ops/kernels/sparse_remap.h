// Moves rows of coordinates from one shape to another of the same size.
#ifndef OPS_KERNELS_SPARSE_REMAP_H
#define OPS_KERNELS_SPARSE_REMAP_H

#include "ops/kernels/sparse_rows.h"
#include "ops/kernels/unravel.h"

typedef struct {
    const td_sparse *from;
    const int64_t *old_shape;
    // The number of elements in either shape.
    int64_t size;
    td_unravel new_shape;
    int64_t *to;

    // Set when a row is outside the old shape. `to` is then incomplete.
    atomic_bool outside;
} sparse_remap;

typedef struct {
    // Takes a sparse_remap, and a range of its rows.
    td_piece_fn *remap;
} sparse_remap_table;

TD_DECLARE_KERNELS(sparse_remap_table, sparse_remap_kernels)

#endif
