// The elements of a tensor that are not zero, as a bit mask. Counting and filling both read the mask, so they
// cannot disagree. -0.0 is zero; NaN and denormals are not.
#ifndef OPS_INDEX_NONZERO_H
#define OPS_INDEX_NONZERO_H

#include "tensord/tensor.h"

typedef struct {
    // The elements in all, and those that are not zero.
    size_t size;
    size_t count;
    // Element i is bit i % 64 of word i / 64.
    uint64_t *words;
    // For each piece of the mask, and for its end, the set bits before it.
    uint64_t *before;
} td_nonzero;

TD_CHECKED bool td_nonzero_find(td_context *context, const td_tensor *x, td_nonzero *found);

// Their coordinates in the shape of `x`, as [count, rank]. `dtype` is int32 or int64, and holds them.
TD_CHECKED bool td_nonzero_coordinates(td_context *context, const td_nonzero *found, const td_tensor *x,
                                       td_dtype dtype, td_tensor *indices);

// The set bits number `done` to `done + count - 1` stand at the offsets `first + positions[i]`.
typedef struct {
    size_t done;
    size_t count;
    size_t first;
    const uint16_t *positions;
} td_nonzero_batch;

typedef void td_nonzero_fn(void *argument, const td_nonzero_batch *batch);

// Hands every set bit to `visit` once, in batches of up to 4096, in any order and on any thread.
TD_CHECKED bool td_nonzero_visit(td_context *context, const td_nonzero *found, td_nonzero_fn *visit,
                                 void *argument);

// Copies the elements of `width` bytes (1, 2, 4 or 8) that stand at the set bits, in order, to `to`.
TD_CHECKED bool td_nonzero_select(td_context *context, const td_nonzero *found, const void *from,
                                  size_t width, void *to);

#endif
