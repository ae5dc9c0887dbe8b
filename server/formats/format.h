// What a body format is: how it is recognised, read and written.
#ifndef SERVER_FORMATS_FORMAT_H
#define SERVER_FORMATS_FORMAT_H

#include "server/formats/reply.h"
#include "tensord/op.h"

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
struct json_rules;

// A caller's choice among the named values of a file.
typedef struct value_picker {
    // False where the value may go unused.
    bool (*uses)(const struct value_picker *picker, const char *name);
} value_picker;

// The state of reading one body or file. Only `context` and the two limits must be set.
typedef struct {
    td_context *context;
    // The most that may be unpacked over all layers and members, and how much of that is left.
    size_t max_body;
    size_t unpack_allowance;
    // The op that the values are for, where it is known.
    const td_op *op;
    // With a picker, a value that cannot be read is an error only if it is used.
    const value_picker *picker;
    const struct json_rules *json_rules;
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
    // A format that does not say so is never given a string tensor, whose elements are pointers.
    bool holds_strings;
    // NULL for a format that cannot be told from its bytes.
    bool (*recognise)(byte_span bytes);
    // NULL for scipy, whose files npz reads, and for raw, which needs raw_decode.
    bool (*decode)(decoder *in, byte_span bytes);
    // Why it cannot hold these results ("holds one tensor"), or NULL where it can. The function may be NULL.
    const char *(*objection)(const td_values *results);
    // The caller sets the media type. A reply that cannot fit in `max_memory` is refused before it is
    // printed. NULL for a format that is only read.
    bool (*encode)(td_context *context, size_t max_memory, const td_values *results, reply *out);
};

// Adds one tensor's little-endian bytes. The texts are the headers Tensor-Dtype and Tensor-Shape, or NULL.
TD_CHECKED bool raw_decode(decoder *in, byte_span bytes, const char *dtype_text, const char *shape_text);

extern const format format_jpeg, format_json, format_mtx, format_png, format_npy, format_npz, format_raw,
    format_safetensors, format_scipy, format_webp;

#endif
