// What a body format is: how it is recognised, read and written.
#ifndef SERVER_FORMATS_FORMAT_H
#define SERVER_FORMATS_FORMAT_H

#include "server/call/call.h"

#include <string.h>

typedef struct {
    const uint8_t *data;
    size_t size;
    // What holds the bytes, for a tensor that borrows them; NULL for the request's own body.
    td_buffer *buffer;
} byte_span;

static inline byte_span span_from(byte_span bytes, size_t offset) {
    return (byte_span){bytes.data + offset, bytes.size - offset, bytes.buffer};
}

static inline bool span_starts_with(byte_span bytes, const char *magic) {
    return bytes.size >= strlen(magic) && memcmp(bytes.data, magic, strlen(magic)) == 0;
}

static inline byte_span span_of_text(const char *text, size_t size) {
    return (byte_span){(const uint8_t *)text, size, NULL};
}

// A check that ops share fails with TD_INVALID_ARGUMENT. This gives it the reader's or the writer's own code.
static inline void format_recode_error(td_context *context, td_code code) {
    if (context->error.code == TD_INVALID_ARGUMENT) {
        context->error.code = code;
    }
}

typedef struct format format;
struct parsed_query;

typedef struct {
    td_context *context;
    const call_request *request;
    // NULL where it is not known yet.
    const td_op *op;
    // How many more bytes may be unpacked.
    size_t unpack_allowance;
    // The request brings its own pipeline, whose definition is to be kept as a word.
    bool takes_definition;
    // The query, where it picks tensors with `x=@name`, or else NULL. What cannot be read may then be unused.
    const struct parsed_query *picker;
    // The bytes are a part of a form, whose name a lone tensor takes.
    bool is_part;
    // What has been read so far. A nameless tensor has the name "".
    td_values values;
    // The format that a reply takes when none is asked for.
    const format *own_format;
} decoder;

struct format {
    const char *name;
    const char *media_type;
    // NULL for a format that cannot be told from its bytes.
    bool (*recognise)(byte_span bytes);
    // NULL for a format whose files another reads.
    bool (*decode)(decoder *in, byte_span bytes);
    // Why it cannot hold these results ("holds one tensor"), or NULL where it can. The function may be NULL.
    const char *(*objection)(const td_values *results);
    // The caller sets the media type.
    bool (*encode)(td_context *context, const call_request *request, const td_values *results, reply *out);
};

extern const format format_json, format_mtx, format_npy, format_npz, format_raw, format_safetensors,
    format_scipy;

#endif
