// A definition's constants: the tensors of files beside it.
#include "server/catalogue/definition/reader.h"

typedef struct {
    const char *file;
    // NULL takes all of the file's tensors.
    const char *tensor;
} constant_source;

static bool read_source(json_cursor *cursor, constant_source *source) {
    static const json_field fields[] = {
        {"file", definition_read_text, offsetof(constant_source, file), true},
        {"tensor", definition_read_text, offsetof(constant_source, tensor), false},
        {0},
    };
    return json_peek(cursor) == '{' ? json_read_fields(cursor, "it", fields, source)
                                    : definition_read_text(cursor, &source->file);
}

static bool add_members(definition_reader *reader, const char *name, const td_values *tensors) {
    td_links members = {td_allocate(reader->context, tensors->count, sizeof(td_link)), tensors->count};
    for (size_t i = 0; members.items && i < tensors->count; i++) {
        members.items[i] =
            (td_link){tensors->items[i].name,
                      td_graph_add_constant(reader->context, reader->graph, &tensors->items[i])};
        if (!members.items[i].value) {
            return false;
        }
    }
    return members.items && definition_add_entry(reader, "a constant", name,
                                                 (definition_entry){members, .needs_member = true});
}

static bool add_file(definition_reader *reader, const char *name, constant_source source) {
    td_context *context = reader->context;
    td_values *tensors = &reader->scratch;
    tensors->count = 0;
    if (!reader->sources->read_constant(reader->sources->data, context, source.file, tensors)) {
        return false;
    }
    if (!source.tensor && tensors->count > 1) {
        return add_members(reader, name, tensors);
    }
    const td_value *chosen = source.tensor ? td_values_find(tensors, source.tensor) : tensors->items;
    if (!chosen || tensors->count == 0) {
        return td_invalid(context, "%.200s has no tensor \"%.200s\"; it holds %s", source.file,
                          source.tensor ? source.tensor : name, td_names_of(tensors).text);
    }
    return definition_add_lone_entry(reader, "a constant", name,
                                     td_graph_add_constant(context, reader->graph, chosen));
}

static bool add_constant(json_cursor *cursor, json_text key, void *state) {
    definition_reader *reader = state;
    if (!reader->sources->read_constant) {
        return td_invalid(reader->context,
                          "only a pipeline of the folder may have constants; send \"%.*s\" as an argument",
                          JSON_SHOWN(key));
    }
    const char *name = definition_copy_key(cursor, key);
    constant_source source = {0};
    if (name && read_source(cursor, &source) && add_file(reader, name, source)) {
        return true;
    }
    td_error_prefix(&reader->context->error, "the constant \"%.64s\"", name ? name : "");
    return false;
}

bool definition_read_constants(definition_reader *reader, json_cursor constants) {
    return !constants.context || json_each_member(&constants, add_constant, reader);
}
