// For ops that compute in a few dtypes, and convert tensors of the others on the way in and out.
#ifndef OPS_ELEMENTWISE_WORKING_CAST_H
#define OPS_ELEMENTWISE_WORKING_CAST_H

#include "tensord/tensor.h"

// As `cast`, but a float32 or float64 becomes the nearest integer or bool, with ties to even. A half may only
// become a float. The same dtype gives a view. `y` may be `x`.
TD_CHECKED bool td_working_cast(td_context *context, const td_tensor *x, td_dtype dtype, td_tensor *y);

// The same into `y`, which has another dtype than `x`, as many elements, and its data already.
TD_CHECKED bool td_working_cast_into(td_context *context, const td_tensor *x, const td_tensor *y);

#endif
