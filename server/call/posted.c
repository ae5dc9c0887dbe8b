#include "server/call/posted.h"

#include "server/catalogue/onnx/onnx.h"

static bool add_graph(decoder *in, byte_span file) {
    td_value *value = td_values_add(in->context, &in->values, DEFINITION_ARGUMENT);
    if (value) {
        value->tensor =
            (td_tensor){TD_UINT8, 1, file.size, (void *)file.data, file.buffer, {(int64_t)file.size}};
    }
    return value != NULL;
}

// The bytes of the ONNX file that the value holds, or none.
static byte_span graph_in(const td_value *value) {
    const td_tensor *tensor = &value->tensor;
    byte_span file = {tensor->data, tensor->count, tensor->buffer};
    return tensor->data && tensor->dtype == TD_UINT8 && onnx_recognise(file) ? file : (byte_span){0};
}

bool posted_add_file(decoder *in, byte_span file) {
    if (onnx_recognise(file)) {
        return add_graph(in, file);
    }
    json_cursor cursor;
    json_text text;
    if (!json_open(in->context, file.data, file.size, &cursor) || !json_skip_value(&cursor, &text) ||
        !json_finish(&cursor)) {
        return false;
    }
    td_value *value = td_values_add(in->context, &in->values, DEFINITION_ARGUMENT);
    if (value) {
        value->word = json_copy_text(in->context, text);
    }
    return value && value->word;
}

// Ends the walk at a list of objects under "steps", which no tensor is.
static bool seek_steps(json_cursor *cursor, json_text key, void *state) {
    bool *found = state;
    json_cursor ahead = *cursor;
    *found = json_text_is(key, "steps") && json_take(&ahead, "[") && json_take(&ahead, "{");
    return !*found && json_skip_value(cursor, &(json_text){0});
}

void posted_explain_bare(json_cursor object) {
    td_error *error = &object.context->error;
    bool found = false;
    if (error->code == TD_MALFORMED_BODY && !json_each_member(&object, seek_steps, &found) && found) {
        *error = (td_error){0};
        td_error_set(error, TD_INVALID_ARGUMENT,
                     "a definition goes under the name \"pipeline\", beside its arguments: send "
                     "{\"pipeline\":{\"steps\":[...]},\"x\":...}, or a form with curl -F pipeline=@FILE");
    }
}

static bool seek_definition(json_cursor *cursor, json_text key, void *state) {
    bool *found = state;
    *found = json_text_is(key, DEFINITION_ARGUMENT);
    return !*found && json_skip_value(cursor, &(json_text){0});
}

bool posted_is_among(json_cursor object) {
    bool found = false;
    return !json_each_member(&object, seek_definition, &found) && found;
}

typedef struct {
    size_t count;
    const char *text;
    byte_span graph;
} sightings;

static bool is_definition(const char *name, const char *text, byte_span graph, sightings *seen) {
    if (strcmp(name, DEFINITION_ARGUMENT) != 0) {
        return false;
    }
    *seen = (sightings){seen->count + 1, text, graph};
    return true;
}

static sightings remove_definitions(td_values *values, parsed_query *query) {
    sightings seen = {0};
    size_t kept = 0;
    for (size_t i = 0; i < values->count; i++) {
        if (!is_definition(values->items[i].name, values->items[i].word, graph_in(&values->items[i]),
                           &seen)) {
            values->items[kept++] = values->items[i];
        }
    }
    values->count = kept;
    kept = 0;
    for (size_t i = 0; i < query->argument_count; i++) {
        if (!is_definition(query->arguments[i].name, query->arguments[i].text, (byte_span){0}, &seen)) {
            query->arguments[kept++] = query->arguments[i];
        }
    }
    query->argument_count = kept;
    return seen;
}

static const td_op *find_pipeline(void *snapshot, td_context *context, const char *name) {
    const td_op *op = catalogue_find_pipeline(snapshot, name);
    if (!op) {
        catalogue_fail_no_pipeline(context, name);
    }
    return op;
}

const td_op *posted_take(td_context *context, const struct catalogue *snapshot, td_values *values,
                         parsed_query *query) {
    sightings seen = remove_definitions(values, query);
    if (seen.count != 1 || !(seen.text || seen.graph.data)) {
        td_error_set(&context->error, TD_INVALID_ARGUMENT,
                     "%s argument \"pipeline\"; give one object with \"steps\" as a key of the body, a part "
                     "of a form or a query value",
                     seen.count > 1 ? "repeated" : "missing");
        return NULL;
    }
    const definition_sources sources = {.find_pipeline = find_pipeline, .data = (void *)snapshot};
    const td_op *op = seen.text ? definition_read(context, DEFINITION_ARGUMENT,
                                                  span_of_text(seen.text, strlen(seen.text)), &sources)
                                : onnx_read(context, DEFINITION_ARGUMENT, seen.graph, &sources);
    if (!op) {
        td_error_prefix(&context->error, DEFINITION_ARGUMENT);
    }
    return op;
}
