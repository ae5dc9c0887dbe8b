// Runs of equal coordinates in sorted entries.
#ifndef OPS_SPARSE_SEGMENTS_H
#define OPS_SPARSE_SEGMENTS_H

#include "ops/sparse/triple.h"

typedef enum { SPARSE_SUM, SPARSE_MIN, SPARSE_MAX, SPARSE_FIRST, SPARSE_LAST } sparse_reduction;

// Checks and sorts the entries, and reduces each run of equal rows to one entry, in the entries' order.
// Booleans add as "or", and floats add in float64 and round once. An integer sum that does not fit is an
// error. The first NaN wins min and max, and else the first of equals. An entry that stands alone keeps its
// bits.
TD_CHECKED bool sparse_triple_coalesce(td_context *context, sparse_triple *triple,
                                       sparse_reduction reduction);

#endif
