// The engine under the reduce ops and softmax. The order of its operations depends on the shapes alone.
#ifndef OPS_REDUCE_REDUCTION_H
#define OPS_REDUCE_REDUCTION_H

#include "ops/reduce/reducer.h"

// Reduces the axes whose bits are set, and leaves them with size 1. The result may be a view of `x`.
// The mean of no integers is an error, and so is an integer sum that td_reduced_dtype cannot hold.
TD_CHECKED bool td_reduce(td_context *context, td_reduction reduction, const td_tensor *x, uint64_t axes,
                          td_tensor *y);

// The totals of the slices of a tensor that is not empty, in [outer, inner], or NULL with the error set. It
// is for floats, whose totals keep their type from pass to pass.
TD_CHECKED void *td_fold_slices(td_context *context, const td_reducer *reducer, const void *x,
                                td_around around);

#endif
