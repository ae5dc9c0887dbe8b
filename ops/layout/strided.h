// The copy that the movement ops share: each describes its source and its destination by strides.
#ifndef OPS_LAYOUT_STRIDED_H
#define OPS_LAYOUT_STRIDED_H

#include "tensord/tensor.h"

// Enough for an op that splits every axis in two.
#define TD_MAX_STRIDED_RANK (2 * TD_MAX_RANK)

// Strides are in elements, and may be negative. That of the source may be 0, which repeats an element.
typedef struct {
    int64_t size;
    int64_t to_stride;
    int64_t from_stride;
} td_strided_axis;

typedef struct {
    // Of an element, in bytes: 1, 2, 4 or 8.
    size_t width;
    // The elements at index 0 of every axis. The two sides do not overlap, and no element is written twice.
    void *to;
    const void *from;
    // The axes may come in any order. The strides of an axis of size 1 are ignored, as are all of them
    // where an axis is empty.
    int rank;
    td_strided_axis axes[TD_MAX_STRIDED_RANK];
} td_strided;

// The row-major strides of a shape that is not empty.
void td_row_major_strides(int rank, const int64_t *shape, int64_t *strides);

// Sets every `to_stride` so that the destination is contiguous, in the order of the axes.
void td_strided_pack(td_strided *copy);

// Fails only when the job is cancelled.
TD_CHECKED bool td_strided_copy(td_context *context, const td_strided *copy);

// The same on the calling thread alone, for a small copy within a piece of td_parallel.
void td_strided_copy_here(const td_context *context, const td_strided *copy);

#endif
