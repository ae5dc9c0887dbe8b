// The loops of a step that treats each element of a tile with values that belong to its slice.
#ifndef OPS_KERNELS_SLICE_LOOPS_H
#define OPS_KERNELS_SLICE_LOOPS_H

#include "ops/kernels/move.h"
#include "ops/kernels/tile.h"

// Defines `name`, which sets each element to `apply(element, slices, the number of its slice)`. `to` and
// `from` start at the tile's first element, and may be the same.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define TD_BY_SLICE(name, type, apply)                                                                       \
    static void name(void *to, const void *from, const td_tile *tile, const void *restrict slices) {         \
        type *y = to;                                                                                        \
        const type *x = from;                                                                                \
        const size_t rows = tile->rows, columns = tile->columns, stride = tile->stride;                      \
        for (size_t block = 0; block < tile->blocks; block++) {                                              \
            size_t first = block * rows * stride, end = first + rows * stride;                               \
            if (stride == 1) {                                                                               \
                TD_VECTOR_LOOP                                                                               \
                for (size_t i = first; i < end; i++) {                                                       \
                    y[i] = apply(x[i], slices, block);                                                       \
                }                                                                                            \
                continue;                                                                                    \
            }                                                                                                \
            for (size_t row = first; row < end; row += stride) {                                             \
                TD_VECTOR_LOOP                                                                               \
                for (size_t i = 0; i < columns; i++) {                                                       \
                    y[row + i] = apply(x[row + i], slices, block * columns + i);                             \
                }                                                                                            \
            }                                                                                                \
        }                                                                                                    \
    }
// NOLINTEND(bugprone-macro-parentheses)

#endif
