// For ops that compute float16 and bfloat16 in float32.
#ifndef OPS_REDUCE_HALVES_H
#define OPS_REDUCE_HALVES_H

#include "tensord/tensor.h"

// A new float32 tensor with the values of `halves`.
TD_CHECKED bool td_widen_tensor(td_context *context, const td_tensor *halves, td_tensor *wide);

// Rounds `wide` into `halves`, which has its data already.
TD_CHECKED bool td_narrow_tensor(td_context *context, const td_tensor *wide, const td_tensor *halves);

#endif
