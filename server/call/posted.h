// The pipeline that a request brings along, as a key of the body, a part of a form or a query value.
#ifndef SERVER_CALL_POSTED_H
#define SERVER_CALL_POSTED_H

#include "server/call/query.h"
#include "server/catalogue/catalogue.h"
#include "server/formats/json/json.h"

// The argument that holds the definition, and the name of the op that it becomes.
#define DEFINITION_ARGUMENT "pipeline"

// Adds a file that is a definition to the decoder's values, as a word, or an ONNX file, as a tensor of its
// bytes.
TD_CHECKED bool posted_add_file(decoder *in, byte_span file);

// For an object that could not be read as arguments: if it is itself a definition, the error then says so.
void posted_explain_bare(json_cursor object);

// Whether the definition is one of the object's members.
bool posted_is_among(json_cursor object);

// Removes the definition from the body's values or from the query, and reads it. It may call the
// pipelines of `snapshot`, which may be NULL.
TD_CHECKED const td_op *posted_take(td_context *context, const struct catalogue *snapshot, td_values *values,
                                    parsed_query *query);

#endif
