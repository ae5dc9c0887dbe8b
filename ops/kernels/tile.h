// A part of a tensor that is seen as [outer, length, inner]. ops/reduce/tiling.h cuts a tensor into them.
#ifndef OPS_KERNELS_TILE_H
#define OPS_KERNELS_TILE_H

#include <stddef.h>

// [blocks, rows, columns] elements, with rows `stride` apart. A tile of several blocks is contiguous.
// A slice is the elements of one block and one column.
typedef struct {
    size_t blocks;
    size_t rows;
    size_t columns;
    size_t stride;
    // The offset of the first element in the tensor.
    size_t first;
    // The offset of the first slice in [outer, bands, inner], and in [outer, inner]. The others follow it.
    size_t first_total;
    size_t first_slice;
} td_tile;

#endif
