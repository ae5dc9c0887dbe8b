// The steps that turn named values into an op's arguments.
#ifndef OPS_CORE_BIND_H
#define OPS_CORE_BIND_H

#include "tensord/names.h"

// A lone number, a column and a row each stand for a list, since some clients cannot tell them apart.
static inline bool bind_is_list(const td_tensor *tensor) {
    return tensor->rank < 2 || (tensor->rank == 2 && (tensor->shape[0] == 1 || tensor->shape[1] == 1));
}

// Sets `present`, and `value` or `values`, in zeroed arguments. Reports unknown, repeated and missing names.
TD_CHECKED bool bind_names(td_context *context, const td_op *op, const td_values *inputs,
                           td_argument *arguments);

// Converts an argument of a kind that is no tensor, or applies its default.
TD_CHECKED bool bind_attribute(td_context *context, const td_parameter *parameter, td_argument *argument);

// Settles the dtypes of all tensor arguments, and reads them.
TD_CHECKED bool bind_tensors(td_context *context, const td_op *op, td_argument *arguments);

// Whether the op has TD_MOVES, and all the elements that it moves are untyped.
bool bind_stays_untyped(const td_op *op, const td_argument *arguments);

// Reads a literal as `dtype`, or converts a tensor to it.
TD_CHECKED bool bind_read_as(td_context *context, const td_value *value, td_dtype dtype, td_tensor *tensor);

#endif
