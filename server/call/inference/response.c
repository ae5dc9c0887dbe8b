// A response's outputs are written as a request's inputs are, and are read by the same code.
#include "server/call/inference/response.h"

#include "server/call/inference/reader.h"
#include "server/formats/json/array.h"

#include <stdio.h>

static bool read_outputs(json_cursor *cursor, void *reader) {
    return json_each_item(cursor, inference_read_input, reader);
}

// Some servers answer 200 and an error.
static bool refuse_error(json_cursor *cursor, void *state) {
    (void)state;
    json_text text;
    return json_skip_value(cursor, &text) &&
           (json_text_is(text, "\"\"") || td_fail(cursor->context, TD_MALFORMED_BODY, "it has the error %s",
                                                  inference_plain_message(text.data, text.size).text));
}

bool inference_read_response(decoder *in, byte_span body, const char *json_length) {
    static const json_field fields[] = {
        {"outputs", read_outputs, 0, true}, {"error", refuse_error, 0, false}, {0}};
    const call_request request = {.headers[HEADER_INFERENCE_LENGTH] = json_length};
    inference_call unused = {.id = NULL};
    inference_reader reader = {
        .in = in, .request = &request, .call = &unused, .body = body, .binary_at = body.size};
    json_cursor cursor;
    if ((json_length && !inference_read_json_size(in->context, json_length, body.size, &reader.binary_at)) ||
        !json_open(in->context, body.data, reader.binary_at, &cursor)) {
        return false;
    }
    cursor.is_response = true;
    return json_read_fields(&cursor, "the response", fields, &reader) && json_finish(&cursor) &&
           (reader.binary_at == body.size ||
            td_fail(in->context, TD_MALFORMED_BODY,
                    "%zu bytes are left over at byte %zu, after the JSON and each output's binary_data_size",
                    body.size - reader.binary_at, reader.binary_at));
}

// No tensor is a list of objects, except one of strings in base64.
static bool seek_outputs(json_cursor *cursor, json_text key, void *state) {
    bool *found = state;
    char first = json_peek(cursor);
    if (first == '[' || (first == '{' && !json_text_is(key, "parameters"))) {
        *found = json_text_is(key, "outputs") && json_take(cursor, "[") && json_peek(cursor) == '{' &&
                 !json_starts_base64(*cursor);
        return false;
    }
    return inference_skip(cursor, NULL);
}

bool inference_is_response(json_cursor cursor) {
    // The members before `outputs` are short. A fault among them is left to the reader of ordinary JSON.
    cursor.end = cursor.at + TD_MIN((size_t)(cursor.end - cursor.at), (size_t)64 << 10);
    bool found = false;
    if (!json_each_member(&cursor, seek_outputs, &found) && cursor.context->error.code == cursor.code) {
        cursor.context->error.code = TD_OK;
    }
    return found;
}

// A size that is no whole number adds nothing here, and is refused when its output is read.
static bool add_binary_size(json_cursor *cursor, void *state) {
    uint64_t *total = state, size;
    json_cursor ahead = *cursor;
    if (inference_take_size(&ahead, &size)) {
        *total += TD_MIN(size, UINT64_MAX - *total);
    }
    return inference_skip(cursor, NULL);
}

static bool measure_parameters(json_cursor *cursor, void *total) {
    static const json_field fields[] = {{"binary_data_size", add_binary_size, 0, false}, {0}};
    return json_read_fields(cursor, "an output's parameters", fields, total);
}

static bool measure_output(json_cursor *cursor, void *total) {
    static const json_field fields[] = {{"parameters", measure_parameters, 0, false}, {0}};
    return json_read_fields(cursor, "an output", fields, total);
}

typedef struct {
    const td_op *op;
    uint64_t binary_size;
} measuring;

// Unknown keys are passed over, so an argument that someone has added among them would go unnoticed.
static bool measure_member(json_cursor *cursor, json_text key, void *state) {
    measuring *so_far = state;
    if (json_text_is(key, "outputs")) {
        return json_each_item(cursor, measure_output, &so_far->binary_size);
    }
    bool is_standard = json_text_is(key, "id") || json_text_is(key, "parameters") ||
                       json_text_is(key, "model_name") || json_text_is(key, "model_version");
    for (size_t i = 0; !is_standard && so_far->op && so_far->op->parameters[i].name; i++) {
        if (json_text_is(key, so_far->op->parameters[i].name)) {
            return td_invalid(cursor->context,
                              "only the outputs of a model server's reply are read; give %.*s in the query",
                              JSON_SHOWN(key));
        }
    }
    return inference_skip(cursor, NULL);
}

// Binary data may start with bytes that look like whitespace, so its start is counted from the file's end.
bool inference_read_saved_response(decoder *in, byte_span file) {
    json_cursor cursor;
    measuring whole = {.op = in->op};
    if (!json_open(in->context, file.data, file.size, &cursor)) {
        return false;
    }
    cursor.is_response = true;
    if (!json_each_member(&cursor, measure_member, &whole)) {
        return false;
    }
    uint64_t binary_size = whole.binary_size;
    if (binary_size == 0) {
        return inference_read_response(in, file, NULL);
    }
    size_t left = (size_t)(cursor.end - cursor.at);
    if (cursor.was_utf16 || binary_size > left) {
        return td_fail(in->context, TD_MALFORMED_BODY,
                       "the response's outputs have %ju bytes of binary data, but %s", (uintmax_t)binary_size,
                       cursor.was_utf16 ? "it was saved as UTF-16 text" : "the file ends before they do");
    }
    char json_length[24];
    (void)snprintf(json_length, sizeof json_length, "%zu", file.size - (size_t)binary_size);
    return inference_read_response(in, file, json_length);
}
