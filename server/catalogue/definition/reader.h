// What the parts of the definition's reader share. It uses the request scanner rather than jansson, so that
// constants are as exact as any other tensor.
#ifndef SERVER_CATALOGUE_DEFINITION_READER_H
#define SERVER_CATALOGUE_DEFINITION_READER_H

#include "server/catalogue/definition/definition.h"
#include "server/catalogue/name_table.h"
#include "server/formats/json/fields.h"
#include "tensord/model.h"
#include "tensord/names.h"

// What a name of the definition stands for: an argument, a constant or a step.
typedef struct {
    td_links values;
    // It is a file of several tensors, none of which is the first.
    bool needs_member;
} definition_entry;

typedef struct {
    td_context *context;
    const definition_sources *sources;
    td_graph *graph;
    // From a name to its definition_entry.
    name_table entries;
    size_t step_count;
    td_links last_results;
    // Reused for each value that is read.
    td_values scratch;
} definition_reader;

// These are json_item_fn. The first copies a string to a `const char *`.
bool definition_read_text(json_cursor *cursor, void *copy);
// Copies any value as one line of strict JSON, for descriptions.
bool definition_read_json_text(json_cursor *cursor, void *copy);
// Skips the value, and keeps a json_cursor at its start. The keys of an object come in any order, and are
// read in ours.
bool definition_defer(json_cursor *cursor, void *deferred);

// A copy of an object's key, which must be no longer than a name may be.
TD_CHECKED const char *definition_copy_key(json_cursor *cursor, json_text key);

// Reads a constant as a request's argument is read. For a null, `value` is not filled.
TD_CHECKED bool definition_read_value(definition_reader *reader, const char *name, json_text text,
                                      td_value *value);

// `role` is as "a step".
TD_CHECKED bool definition_add_entry(definition_reader *reader, const char *role, const char *name,
                                     definition_entry entry);
TD_CHECKED bool definition_add_lone_entry(definition_reader *reader, const char *role, const char *name,
                                          td_id value);
const definition_entry *definition_find(const definition_reader *reader, const char *name);

// `reference` is what follows the `$`.
TD_CHECKED td_id definition_resolve(const definition_reader *reader, const char *reference);

td_names definition_names_of(td_links links);
bool definition_has_link(td_links links, const char *name);
TD_CHECKED bool definition_append_link(td_context *context, td_links *links, td_link link);

// These are json_item_fn, for a model's version, which may be a number, and for its td_links of outputs.
bool definition_read_version(json_cursor *cursor, void *copy);
bool definition_read_outputs(json_cursor *cursor, void *outputs);

// Checks that this definition may call the model, and gives a copy that lasts.
TD_CHECKED td_model *definition_keep_model(definition_reader *reader, const td_model *model);

// Each takes deferred cursors, whose `context` is NULL where the key is absent.
TD_CHECKED bool definition_read_arguments(definition_reader *reader, json_cursor arguments,
                                          json_cursor defaults);
TD_CHECKED bool definition_read_constants(definition_reader *reader, json_cursor constants);
TD_CHECKED bool definition_read_steps(definition_reader *reader, json_cursor steps);
TD_CHECKED bool definition_read_results(definition_reader *reader, json_cursor results);

#endif
