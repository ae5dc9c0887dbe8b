// A sparse tensor as a dense one.
#ifndef OPS_SPARSE_TO_DENSE_H
#define OPS_SPARSE_TO_DENSE_H

#include "ops/sparse/triple.h"

// Checks the entries and adds them up as sparse_triple_coalesce does, with the td_pattern_of `fill` where
// there is none. `dense` starts zeroed.
TD_CHECKED bool sparse_triple_to_dense(td_context *context, sparse_triple *triple, uint64_t fill,
                                       td_tensor *dense);

#endif
