// A request's body: where its JSON ends, and the object that the JSON holds.
#include "server/call/inference/reader.h"
#include "server/formats/gzip.h"

#include <stdlib.h>

#define MAX_ID_SIZE 4096

static bool read_id(json_cursor *cursor, void *reader) {
    inference_call *call = ((inference_reader *)reader)->call;
    json_text id;
    if (!json_read_one_string(cursor, "a string for the id", &id)) {
        return false;
    }
    if (id.size > MAX_ID_SIZE) {
        return td_invalid(cursor->context, "the id has %zu bytes, but may have %d", id.size, MAX_ID_SIZE);
    }
    call->id = td_copy_text(cursor->context, id.data, id.size);
    td_retain(td_buffer_of(call->id));
    return call->id != NULL;
}

static bool read_inputs(json_cursor *cursor, void *reader) {
    return json_each_item_or_lone(cursor, inference_read_input, reader);
}

static bool read_outputs(json_cursor *cursor, void *reader) {
    return json_each_item_or_lone(cursor, inference_read_output, reader);
}

static bool read_parameters(json_cursor *cursor, void *reader) {
    return json_each_member(cursor, inference_read_parameter, reader);
}

static bool read_json(inference_reader *reader) {
    // Some clients repeat the model's name and version from the path.
    static const json_field fields[] = {
        {"inputs", read_inputs, 0, true},
        {"parameters", read_parameters, 0, false},
        {"outputs", read_outputs, 0, false},
        {"id", read_id, 0, false},
        {"model_name", inference_skip, 0, false},
        {"model_version", inference_skip, 0, false},
        {0},
    };
    td_context *context = reader->in->context;
    json_cursor cursor;
    if (!json_open(context, reader->body.data, reader->binary_at, &cursor) ||
        !json_read_fields(&cursor, "an inference request", fields, reader) || !json_finish(&cursor)) {
        return false;
    }
    return reader->binary_at == reader->body.size ||
           td_fail(context, TD_MALFORMED_BODY,
                   "%zu bytes are left over at byte %zu, after the JSON and each input's binary_data_size",
                   reader->body.size - reader->binary_at, reader->binary_at);
}

bool inference_read_json_size(td_context *context, const char *header, size_t body_size, size_t *size) {
    size_t digits = strspn(header, "0123456789");
    if (digits == 0 || header[digits + strspn(header + digits, " \t")] != '\0') {
        return td_fail(context, TD_MALFORMED_BODY,
                       INFERENCE_LENGTH_HEADER " is \"%.64s\", but must be the JSON's length in bytes",
                       header);
    }
    *size = strtoull(header, NULL, 10);
    return *size <= body_size ||
           td_fail(context, TD_MALFORMED_BODY,
                   INFERENCE_LENGTH_HEADER " is %.64s, but the body has %zu bytes", header, body_size);
}

static bool read_bare_tensor(const inference_reader *reader) {
    const char *const *headers = reader->request->headers;
    reader->call->usual_form = INFERENCE_AS_BINARY;
    if (!raw_decode(reader->in, reader->body, headers[HEADER_TENSOR_DTYPE], headers[HEADER_TENSOR_SHAPE])) {
        td_error_prefix(&reader->in->context->error, INFERENCE_LENGTH_HEADER " is 0");
        return false;
    }
    return true;
}

bool inference_decode(decoder *in, const call_request *request, inference_call *call) {
    inference_reader reader = {
        .in = in, .request = request, .call = call, .body = {request->body, request->body_size, NULL}};
    if (!gzip_unpack_body(in, request->headers[HEADER_CONTENT_ENCODING], &reader.body)) {
        return false;
    }
    const char *header = request->headers[HEADER_INFERENCE_LENGTH];
    reader.binary_at = reader.body.size;
    if (header && !inference_read_json_size(in->context, header, reader.body.size, &reader.binary_at)) {
        return false;
    }
    call->shared.holds = request->regions;
    return header && reader.binary_at == 0 ? read_bare_tensor(&reader)
                                           : read_json(&reader) && shared_prepare(in->context, &call->shared);
}
