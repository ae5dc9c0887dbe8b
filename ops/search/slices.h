// A tensor as the slices along one axis, each cut into segments so that a few long ones still fill the cores.
#ifndef OPS_SEARCH_SLICES_H
#define OPS_SEARCH_SLICES_H

#include "ops/core/axes.h"
#include "ops/kernels/rank.h"

// The elements in a piece of work.
#define SEARCH_PIECE ((size_t)1 << 17)

typedef struct {
    // With rank 1 where x has rank 0.
    td_tensor x;
    int axis;
    td_around around;
    ranking order;
    const rank_table *kernels;
    size_t segment_length;
    size_t segments;
} slices;

// Sets the dtype in `order` too. Segments start at SEARCH_PIECE elements.
TD_CHECKED bool slices_of(td_context *context, const td_tensor *x, int64_t axis, ranking order, slices *all);
void slices_cut(slices *all, size_t segment_length);

// Slices are numbered in row-major order of the other axes. Use it only where there are results.
static inline size_t slice_count(const slices *all) {
    return all->around.outer * all->around.inner;
}

// Where item `at` of the slice stands in a tensor that has `length` on the axis.
static inline size_t slice_offset(const slices *all, size_t slice, size_t length, size_t at) {
    size_t inner = all->around.inner;
    return inner == 1 ? slice * length + at : (slice / inner * length + at) * inner + slice % inner;
}

// Up to `count` elements of the slice, from `first` on.
rank_run slice_run(const slices *all, size_t slice, size_t first, size_t count);

// An int64 for each element of `x`, in its shape, that compares as the element does. NaN is the largest.
TD_CHECKED bool td_rising_keys(td_context *context, const td_tensor *x, td_tensor *keys);

#endif
