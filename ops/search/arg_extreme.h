// The part of argmax and argmin that comes before the search, for a fusion that does the search itself.
#ifndef OPS_SEARCH_ARG_EXTREME_H
#define OPS_SEARCH_ARG_EXTREME_H

#include "ops/search/slices.h"
#include "tensord/op.h"

// Checks the arguments and allocates `y`. It reads no element of `x`.
TD_CHECKED bool td_extreme_prepare(td_context *context, const td_node *node, slices *all, td_tensor *y);

#endif
