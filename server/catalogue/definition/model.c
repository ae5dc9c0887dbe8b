// What only a step with the key "model" has.
#include "server/catalogue/definition/reader.h"
#include "server/formats/json/array.h"

#define MAX_SEGMENT 255

// It becomes one segment of a URL's path.
static bool check_segment(td_context *context, const char *key, const char *text) {
    size_t length = 0;
    while ((unsigned char)text[length] >= ' ' && text[length] != '/') {
        length++;
    }
    return (!text[length] && length <= MAX_SEGMENT && strspn(text, ".") < length) ||
           td_invalid(
               context,
               "the %s \"%.64s\" must have 1 to %d bytes, not only dots, and no slash or control character",
               key, text, MAX_SEGMENT);
}

bool definition_read_version(json_cursor *cursor, void *copy) {
    char first = json_peek(cursor);
    return first >= '0' && first <= '9' ? definition_read_json_text(cursor, copy)
                                        : definition_read_text(cursor, copy);
}

static bool add_output(json_cursor *cursor, void *state) {
    td_links *outputs = state;
    json_text text;
    const char *name = json_read_one_string(cursor, "an output's name in double quotes", &text)
                           ? json_copy_name(cursor->context, text)
                           : NULL;
    if (name && definition_has_link(*outputs, name)) {
        return json_fail(cursor, "the output \"%.64s\" is given twice", name);
    }
    return name && definition_append_link(cursor->context, outputs, (td_link){.name = name});
}

bool definition_read_outputs(json_cursor *cursor, void *outputs) {
    return json_each_item_or_lone(cursor, add_output, outputs);
}

td_model *definition_keep_model(definition_reader *reader, const td_model *model) {
    td_context *context = reader->context;
    if (!reader->sources->has_model_server) {
        td_error_set(
            &context->error, TD_INVALID_ARGUMENT, "%s",
            reader->sources->is_shared
                ? "it calls a model, but the setting upstream names no model server"
                : "a posted pipeline cannot have a model step; call a pipeline of the folder that has one");
        return NULL;
    }
    if (!check_segment(context, "model", model->name) ||
        (model->version && !check_segment(context, "version", model->version))) {
        return NULL;
    }
    td_model *copy = td_allocate(context, 1, sizeof *copy);
    if (copy) {
        *copy = *model;
    }
    return copy;
}
