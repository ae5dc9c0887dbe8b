// What the ops that add up integers share.
#ifndef OPS_CORE_SUMS_H
#define OPS_CORE_SUMS_H

#include "tensord/tensor.h"

// Refuses the sum at `position`, which the dtype cannot hold. `name` has its backticks already.
static inline bool td_refuse_sum(td_context *context, const char *name, td_dtype dtype,
                                 td_shape_text position) {
    return td_invalid(context, "the sum at %s does not fit in %s; convert %s to %s with cast", position.text,
                      td_dtype_name(dtype), name, td_dtype_size(dtype) < 8 ? "int64" : "float64");
}

#endif
