// One number to fill with: reading it from an argument, and making a tensor of it.
#ifndef OPS_CORE_FILL_H
#define OPS_CORE_FILL_H

#include "tensord/op.h"

// The td_pattern_of the argument's element, which also starts with that element. An absent one gives 0.
TD_CHECKED bool td_fill_read(td_context *context, const td_argument *argument, uint64_t *pattern);

// A new tensor in which every element is the one that `pattern`, a td_pattern_of, repeats.
TD_CHECKED bool td_tensor_filled(td_context *context, td_dtype dtype, int rank, const int64_t *shape,
                                 uint64_t pattern, td_tensor *tensor);

#endif
