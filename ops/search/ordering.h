// Sorts every slice along an axis, best first. Equal elements keep their order.
#ifndef OPS_SEARCH_ORDERING_H
#define OPS_SEARCH_ORDERING_H

#include "ops/search/slices.h"

// Fills `indices` with each slice's first indices. It has elements, and the shape of the sliced tensor,
// except that it may be shorter on the axis.
TD_CHECKED bool slices_order(td_context *context, const slices *all, const td_tensor *indices);

// The elements of `x` at such indices.
TD_CHECKED bool slices_take(td_context *context, const td_tensor *x, int axis, const td_tensor *indices,
                            td_tensor *values);

#endif
