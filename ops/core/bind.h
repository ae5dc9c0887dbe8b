// The steps that turn named values into an op's arguments.
#ifndef OPS_CORE_BIND_H
#define OPS_CORE_BIND_H

#include "tensord/names.h"

// A lone number, a column and a row each stand for a list, since some clients cannot tell them apart.
static inline bool bind_is_list(const td_tensor *tensor) {
    return tensor->rank < 2 || (tensor->rank == 2 && (tensor->shape[0] == 1 || tensor->shape[1] == 1));
}

static inline bool bind_holds_text(const td_value *value) {
    return value->word || value->tensor.dtype == TD_STRING;
}

// Sets `name`, `present`, and `value` or `values`, in zeroed arguments. Reports unknown, repeated and missing
// names.
TD_CHECKED bool bind_names(td_context *context, const td_op *op, const td_values *inputs,
                           td_argument *arguments);

// For an argument that is required and absent.
bool bind_refuse_missing(td_context *context, const td_op *op, const char *name);

// The position of a name such as x12 in its series.
size_t bind_place_in_series(const td_parameter *series, const char *name);

static inline bool bind_takes_many(const td_parameter *parameter) {
    return parameter->kind == TD_TENSORS || parameter->kind == TD_ANYTHING;
}

static inline bool bind_is_attribute(const td_parameter *parameter) {
    return parameter->kind != TD_TENSOR && parameter->kind != TD_UNBOUND && !bind_takes_many(parameter);
}

// Converts an argument of a kind that is no tensor, or applies its default.
TD_CHECKED bool bind_attribute(td_context *context, const td_parameter *parameter, td_argument *argument);

// Settles the dtypes of all tensor arguments, and reads them.
TD_CHECKED bool bind_tensors(td_context *context, const td_op *op, td_argument *arguments);

// Whether the result at this index is untyped, as TD_MOVES and TD_GIVES_UNTYPED describe.
bool bind_stays_untyped(const td_node *node, size_t result);

// Reads a literal as `dtype`, or converts a tensor to it. Errors call it `name`. A tensor in shared memory is
// copied.
TD_CHECKED bool bind_read_as(td_context *context, const char *name, const td_value *value, td_dtype dtype,
                             td_tensor *tensor);

// The same, but a tensor of that dtype stays where it is, even in shared memory.
TD_CHECKED bool bind_view_as(td_context *context, const char *name, const td_value *value, td_dtype dtype,
                             td_tensor *tensor);

// The dtype that an untyped tensor takes among those allowed.
td_dtype bind_nearest_allowed(td_dtype suggested, td_dtype_set allowed);

// Appends the results that are present, and retains their buffers. With no `names` they have the op's.
TD_CHECKED bool bind_keep_results(td_context *context, const td_node *node, const td_values *names,
                                  const td_tensor *tensors, td_values *results);

// Finishes the error of a failed op: puts the arguments' names into it, and the op's name before it.
void bind_blame_op(td_error *error, const td_op *op, const td_argument *arguments);

#endif
