// The OpenAPI 3.1 document, made from the tables of routes, ops, formats and errors.
#ifndef SERVER_API_OPENAPI_H
#define SERVER_API_OPENAPI_H

#include "server/api/json_tree.h"
#include "tensord/op.h"

// `ops` ends in NULL. The caller frees the text, which is NULL where memory runs out.
char *openapi_text(const td_op *const *ops, bool needs_token);

// Its parts follow, as trees in the manner of json_tree.h.

json_t *openapi_components(bool needs_token);

// The operation that runs an op.
json_t *openapi_run_operation(const td_op *op, bool needs_token);

// Points to the component `name` in a section such as "schemas".
json_t *openapi_reference(const char *section, const char *name);

// Adds the parameters that every op takes.
json_t *openapi_with_controls(json_t *parameters);

// Adds a reply for each error status that running an op can give.
json_t *openapi_with_errors(json_t *responses, bool needs_token, bool may_call_model);

#endif
