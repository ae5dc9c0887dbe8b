// What the readers of a request's parts share.
#ifndef SERVER_CALL_INFERENCE_READER_H
#define SERVER_CALL_INFERENCE_READER_H

#include "server/call/inference/inference.h"
#include "server/formats/json/fields.h"

typedef struct {
    decoder *in;
    const call_request *request;
    inference_call *call;
    // Unpacked, and the place in it of the first byte of binary data that no input has taken.
    byte_span body;
    size_t binary_at;
} inference_reader;

// Reads the header that says how many of the body's bytes are JSON.
TD_CHECKED bool inference_read_json_size(td_context *context, const char *header, size_t body_size,
                                         size_t *size);

// Takes a whole number from 0 to 2^64-1. Anything else gives false, with no error and the cursor unmoved.
bool inference_take_size(json_cursor *cursor, uint64_t *size);

// Sets a `const char *` to a copy that the scope holds.
bool inference_read_name(json_cursor *cursor, void *name);

// Reads true as INFERENCE_AS_BINARY and false as INFERENCE_AS_JSON.
TD_CHECKED bool inference_read_form(json_cursor *cursor, inference_form *form);

// Passes over a tensor's parameter, unless it asks for an extension that tensord lacks.
TD_CHECKED bool inference_skip_parameter(json_cursor *cursor, json_text key);

bool inference_skip(json_cursor *cursor, void *state);

// Each reads one item or member of the request's part of that name. `reader` is an inference_reader.
bool inference_read_input(json_cursor *cursor, void *reader);
bool inference_read_output(json_cursor *cursor, void *reader);
bool inference_read_parameter(json_cursor *cursor, json_text key, void *reader);

#endif
