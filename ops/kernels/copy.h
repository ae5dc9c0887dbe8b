// The inner loops of the strided copy.
#ifndef OPS_KERNELS_COPY_H
#define OPS_KERNELS_COPY_H

#include "ops/kernels/dispatch.h"

// Steps are in bytes.
typedef struct {
    size_t size;
    ptrdiff_t to_step;
    ptrdiff_t from_step;
} copy_axis;

// Three nested loops, `x` innermost, none of them empty.
typedef struct {
    size_t width;
    copy_axis x, y, z;
} copy_block;

typedef void copy_fn(char *to, const char *from, const copy_block *block);

// The side, in bytes, of the squares that `transpose` turns in registers.
#define COPY_SQUARE_BYTES 16

// Whether `weave` and `unweave` join rows of this many bytes in each plane, which lie `step` apart along z.
static inline bool copy_joins_rows(size_t bytes, ptrdiff_t step) {
    return bytes < 16 && step == (ptrdiff_t)bytes;
}

typedef struct {
    // Any block.
    copy_fn *gather;
    // x is contiguous on both sides.
    copy_fn *rows;
    // x is contiguous in the destination and repeats one source element.
    copy_fn *fill;
    // x is contiguous in the destination and runs backwards in the source.
    copy_fn *reverse;
    // x is contiguous in the destination and takes every other source element.
    copy_fn *alternate;
    // The source is contiguous along y; the destination along x, of size 2 to 4, and then y.
    copy_fn *weave;
    // The destination is contiguous along x; the source along y, of size 2 to 4, and then x.
    copy_fn *unweave;
    // The destination is contiguous along x and the source along y.
    copy_fn *transpose;
} copy_table;

TD_DECLARE_KERNELS(copy_table, copy_kernels)

#endif
