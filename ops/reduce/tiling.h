// Cuts a tensor, seen as [outer, length, inner], into tiles for work along its middle axis.
#ifndef OPS_REDUCE_TILING_H
#define OPS_REDUCE_TILING_H

#include "ops/core/axes.h"
#include "ops/kernels/tile.h"

typedef struct {
    td_around shape;
    // The size of a whole tile.
    td_around tile;
    // The tiles along `length`, along `inner`, and in all.
    size_t bands;
    size_t strips;
    size_t count;
    // The tiles in a piece of td_parallel.
    size_t grain;
} td_tiling;

// Tiles of at most `elements` and `slices`, where `elements` is the greater. Only `length` may be 0.
td_tiling td_tiling_of(td_around shape, size_t elements, size_t slices);
td_tile td_tile_at(const td_tiling *tiling, size_t index);

#endif
