// `equal` for strings. It has no row of loops, since comparing one pair can take long enough to need
// cancelling.
#ifndef OPS_ELEMENTWISE_EQUAL_STRINGS_H
#define OPS_ELEMENTWISE_EQUAL_STRINGS_H

#include "tensord/tensor.h"

// Fills `y`, a bool tensor of the shape to which `a` and `b` broadcast.
TD_CHECKED bool td_equal_strings(td_context *context, const td_tensor *a, const td_tensor *b,
                                 const td_tensor *y);

#endif
