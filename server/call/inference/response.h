// What a model server answers, live or saved to a file.
#ifndef SERVER_CALL_INFERENCE_RESPONSE_H
#define SERVER_CALL_INFERENCE_RESPONSE_H

#include "server/formats/format.h"
#include "server/text/json_cursor.h"

// Adds the outputs to the decoder's values. `json_length` is the header's text, or NULL.
TD_CHECKED bool inference_read_response(decoder *in, byte_span body, const char *json_length);

// Whether the JSON at the cursor is a response. It looks no further than the first tensor of any other
// object.
bool inference_is_response(json_cursor cursor);

// The same as inference_read_response, where no header says how long the JSON is.
TD_CHECKED bool inference_read_saved_response(decoder *in, byte_span file);

// One line of UTF-8 without control characters, cut short where it must be.
typedef struct {
    char text[400];
} inference_message;

inference_message inference_plain_message(const char *text, size_t size);

// The server's own words in the body of an error. It sets no error but for a lack of memory or time.
inference_message inference_error_message(td_context *context, byte_span body);

#endif
