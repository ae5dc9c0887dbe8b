// For each result along one axis of `resize`, the elements of `x` that make it. Both kinds of table cover the
// results inside `x`, of which there must be one.
#ifndef OPS_VISION_RESIZE_TABLES_H
#define OPS_VISION_RESIZE_TABLES_H

#include "ops/vision/resize_plan.h"

// Result i is the sum over the taps t of source[first[i] + t * step] * weights[t * count + i].
typedef struct {
    size_t count;
    size_t taps;
    size_t step;
    size_t *first;
    void *weights;
} resize_table;

// For linear and cubic, with weights of `dtype`. With `channels` above 1, the table covers the axes after
// this one too, which have that many elements and are not resized.
TD_CHECKED bool td_resize_weights(td_context *context, const resize_plan *plan, int axis, size_t channels,
                                  td_dtype dtype, resize_table *table);

// For nearest.
TD_CHECKED bool td_resize_indices(td_context *context, const resize_plan *plan, int axis, td_tensor *indices);

#endif
