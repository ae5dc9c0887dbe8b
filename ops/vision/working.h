// The vision ops compute in a few dtypes. Tensors of the others are converted on the way in and out.
#ifndef OPS_VISION_WORKING_H
#define OPS_VISION_WORKING_H

#include "ops/elementwise/working_cast.h"

// float32 where it holds every value of `dtype`, and else float64.
static inline td_dtype td_working_float(td_dtype dtype) {
    return dtype == TD_FLOAT32 || td_dtype_size(dtype) <= 2 ? TD_FLOAT32 : TD_FLOAT64;
}

#endif
