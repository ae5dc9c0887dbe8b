// Reads a fill value from an argument, and makes a tensor that is full of it.
#ifndef OPS_LAYOUT_FILL_H
#define OPS_LAYOUT_FILL_H

#include "tensord/op.h"

// Repeats the argument's one element to 8 bytes, as td_pattern_of does. An absent argument gives 0.
TD_CHECKED bool td_fill_read(td_context *context, const td_argument *argument, uint64_t *pattern);

// A new tensor in which every element is the one that `pattern`, a td_pattern_of, repeats.
TD_CHECKED bool td_tensor_filled(td_context *context, td_dtype dtype, int rank, const int64_t *shape,
                                 uint64_t pattern, td_tensor *tensor);

#endif
