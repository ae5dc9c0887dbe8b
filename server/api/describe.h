// What /v1/ops says about an op, made from its descriptor. Each gives NULL where memory runs out.
#ifndef SERVER_API_DESCRIBE_H
#define SERVER_API_DESCRIBE_H

#include "tensord/op.h"

#include <jansson.h>

// A parameter that feeds another, as a pipeline's argument does, takes that one's kind, its choices and,
// unless it declares one, its dtypes. Any other stays as it is. The functions below want it in this form.
td_parameter describe_as_used(const td_parameter *parameter);

// The argument that settles the result's dtype, or NULL if none is known to.
const td_parameter *describe_dtype_source(const td_op *op, const td_result *result);

// The sizes as a signature writes them.
json_t *describe_shape(const td_declared_shape *shape);

td_dtype_set describe_allowed_dtypes(const td_parameter *parameter);
json_t *describe_dtypes(td_dtype_set set);
// The words that a TD_WORD or a TD_DTYPE may be.
json_t *describe_choices(const td_parameter *parameter);

// The replies to GET /v1/ops/{op} and GET /v1/ops, examples included. They end in a newline, and the caller
// frees them. `ops` ends in NULL.
char *describe_op_text(const td_op *op);
char *describe_ops_text(const td_op *const *ops);

#endif
