// One member of a request's `parameters`: an untyped argument, unless a client library added it.
#include "server/call/inference/reader.h"
#include "server/formats/json/array.h"
#include "server/formats/json/json.h"
#include "server/formats/values.h"

static bool is_clients_own(const td_op *op, const char *name) {
    static const char *const names[] = {"priority", "timeout", "content_type", "headers"};
    static const char *const prefixes[] = {"sequence_", "triton_"};
    if (values_op_declares(op, name)) {
        return false;
    }
    bool found = false;
    for (size_t i = 0; i < TD_COUNT(names); i++) {
        found = found || strcmp(name, names[i]) == 0;
    }
    for (size_t i = 0; i < TD_COUNT(prefixes); i++) {
        found = found || strncmp(name, prefixes[i], strlen(prefixes[i])) == 0;
    }
    return found;
}

bool inference_read_parameter(json_cursor *cursor, json_text key, void *reader) {
    td_context *context = cursor->context;
    const inference_reader *request = reader;
    if (json_text_is(key, "binary_data_output")) {
        return inference_read_form(cursor, &request->call->usual_form);
    }
    char *name = json_copy_name(context, key);
    if (!name) {
        return false;
    }
    if (is_clients_own(request->in->op, name)) {
        td_free(context, name);
        return inference_skip(cursor, NULL);
    }
    // The protocol's parameters are scalars, so a list may come as a string, written as in a query.
    json_text text;
    if (!(json_peek(cursor) == '"' || json_starts_word(*cursor)
              ? json_read_one_string(cursor, "a string", &text)
              : json_skip_value(cursor, &text))) {
        return false;
    }
    if (!json_add_text_value(context, &request->call->parameters, name, span_of_text(text.data, text.size))) {
        td_error_prefix(&context->error, "the parameter %.64s", name);
        return false;
    }
    return true;
}
