// A pipeline's definition, from its JSON.
#ifndef SERVER_CATALOGUE_DEFINITION_DEFINITION_H
#define SERVER_CATALOGUE_DEFINITION_DEFINITION_H

#include "server/formats/format.h"
#include "server/text/json_cursor.h"
#include "tensord/pipeline.h"

// Reads and compiles it. The op borrows `name` and `text`, and has no example reply yet.
TD_CHECKED td_op *definition_read(td_context *context, const char *name, byte_span text);

#endif
