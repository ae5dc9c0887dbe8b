// What the ops share that give one result for each element, from the slice along an axis that it is in.
#ifndef OPS_REDUCE_ALONG_AXIS_H
#define OPS_REDUCE_ALONG_AXIS_H

#include "tensord/op.h"

// Fills `y`, which may be `x`. `x` has elements and an axis, and is not of halves.
typedef bool td_along_axis_fn(td_context *context, const td_node *node, const td_tensor *x, int axis,
                              const td_tensor *y);

// For an op whose first two arguments are `x` and `axis`. It makes `y` with the shape of `x` and this dtype,
// and has halves computed in float32.
TD_CHECKED bool td_along_axis(td_context *context, const td_node *node, td_along_axis_fn *compute,
                              td_dtype dtype, td_tensor *y);

#endif
