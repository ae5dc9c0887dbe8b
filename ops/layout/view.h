// What `slice` and `transpose` give, as strides over their argument, for a reader that needs no copy.
#ifndef OPS_LAYOUT_VIEW_H
#define OPS_LAYOUT_VIEW_H

#include "tensord/op.h"

typedef struct {
    // The result's dtype and shape, with the first element and the buffer of the argument.
    td_tensor tensor;
    // For each axis, the argument's axis and the stride in elements. An empty result has no strides.
    int axes[TD_MAX_RANK];
    int64_t strides[TD_MAX_RANK];
} td_view;

// Each checks its op's arguments, and reads no element.
typedef bool td_view_fn(td_context *context, const td_node *node, td_view *view);
td_view_fn td_slice_view, td_transpose_view;

// Whether the elements follow each other in memory. There is at least one.
bool td_view_is_contiguous(const td_view *view);

// Writes the elements to `to` in row-major order.
TD_CHECKED bool td_view_copy(td_context *context, const td_tensor *tensor, const int64_t *strides, void *to);

#endif
