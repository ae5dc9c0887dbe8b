// A pipeline's definition, from its JSON.
#ifndef SERVER_CATALOGUE_DEFINITION_DEFINITION_H
#define SERVER_CATALOGUE_DEFINITION_DEFINITION_H

#include "server/call/query.h"
#include "server/formats/format.h"
#include "server/text/json_cursor.h"
#include "tensord/pipeline.h"

// The argument that holds the definition, and the name of the op that it becomes.
#define DEFINITION_ARGUMENT "pipeline"

// Reads and compiles it. The op borrows `name` and `text`, and has no example reply yet.
TD_CHECKED td_op *definition_read(td_context *context, const char *name, byte_span text);

// Adds a file that is a definition to the decoder's values, as a word.
TD_CHECKED bool definition_add(decoder *in, byte_span file);

// For an object that could not be read as arguments: if it is itself a definition, the error then says so.
void definition_explain_bare(json_cursor object);

// Removes the definition from the body's values or from the query, and reads it.
TD_CHECKED const td_op *definition_take(td_context *context, td_values *values, parsed_query *query);

#endif
