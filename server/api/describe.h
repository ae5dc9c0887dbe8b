// What /v1/ops says about an op, made from its descriptor. Each gives NULL where memory runs out.
#ifndef SERVER_API_DESCRIBE_H
#define SERVER_API_DESCRIBE_H

#include "tensord/op.h"

#include <jansson.h>

td_dtype_set describe_allowed_dtypes(const td_parameter *parameter);
json_t *describe_dtypes(td_dtype_set set);
// The words that a TD_WORD or a TD_DTYPE may be.
json_t *describe_choices(const td_parameter *parameter);

// The replies to GET /v1/ops/{op} and GET /v1/ops, examples included. They end in a newline, and the caller
// frees them. `ops` ends in NULL.
char *describe_op_text(const td_op *op);
char *describe_ops_text(const td_op *const *ops);

// The op that `name` was probably meant to be, or NULL where none is close.
const char *nearest_op_name(const td_op *const *ops, const char *name);

#endif
