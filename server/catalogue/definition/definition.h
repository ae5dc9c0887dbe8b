// A pipeline's definition, from its JSON.
#ifndef SERVER_CATALOGUE_DEFINITION_DEFINITION_H
#define SERVER_CATALOGUE_DEFINITION_DEFINITION_H

#include "server/formats/format.h"
#include "server/text/json_cursor.h"

#define DEFINITION_MAX_STEPS 10000

// Whether the text may name a pipeline, a step, an argument or a constant. Such a name is safe in a path, a
// query, a header and a metric's label.
bool definition_name_is_valid(const char *name);
#define DEFINITION_NAME_RULE "a name is a letter and up to 63 more letters, digits, _ or -"

// What a definition may refer to.
typedef struct {
    // The folder's pipeline of that name, or NULL with the error set. The function is NULL where there is no
    // folder.
    const td_op *(*find_pipeline)(void *data, td_context *context, const char *name);
    // Appends the tensors of a file, where a nameless one has the name "". Their buffer is NULL, and they
    // outlive the op. The function is NULL for a posted pipeline.
    bool (*read_constant)(void *data, td_context *context, const char *file, td_values *tensors);
    // The bytes of a file as they are, on the same terms.
    bool (*read_bytes)(void *data, td_context *context, const char *file, byte_span *bytes);
    void *data;
    // Many jobs will run the op; see td_graph_plan.
    bool is_shared;
    // Its own steps may call models.
    bool has_model_server;
} definition_sources;

// Reads and plans it. The op borrows `name` and `text`, and has no example reply yet.
TD_CHECKED td_op *definition_read(td_context *context, const char *name, byte_span text,
                                  const definition_sources *sources);

#endif
