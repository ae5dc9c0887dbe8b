// Adds entries straight into a dense tensor, which beats sorting them where they are many for its size.
#ifndef OPS_SPARSE_DENSE_SUMS_H
#define OPS_SPARSE_DENSE_SUMS_H

#include "ops/sparse/triple.h"

// Adds as sparse_triple_coalesce does, with the td_pattern_of `fill` where there is no entry. It leaves
// `dense` zeroed where the entries do not suit it, one is outside the shape, or a sum overflows.
TD_CHECKED bool sparse_try_dense_sums(td_context *context, const sparse_triple *triple, uint64_t fill,
                                      td_tensor *dense);

#endif
