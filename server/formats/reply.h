// A reply's body, as a list of the pieces of memory that it is sent from.
#ifndef SERVER_FORMATS_REPLY_H
#define SERVER_FORMATS_REPLY_H

#include "tensord/context.h"

#define REPLY_MAX_HEADERS 2

typedef struct {
    const void *data;
    size_t size;
} reply_part;

typedef struct {
    const char *name;
    const char *value;
} reply_header;

// The list of parts, their buffers and the headers' values are retained, so they survive every scope.
typedef struct {
    const char *media_type;
    reply_header headers[REPLY_MAX_HEADERS];
    size_t header_count;
    reply_part *parts;
    size_t part_count;
    size_t part_capacity;
    size_t size;
    // Unused room in the buffer that small pieces are copied to.
    char *spare;
    size_t spare_size;
} reply;

// Sends the bytes from where they are. `buffer` holds them, or is NULL where they outlive the job.
TD_CHECKED bool reply_borrow(td_context *context, reply *out, const void *data, size_t size,
                             td_buffer *buffer);

TD_CHECKED bool reply_copy(td_context *context, reply *out, const void *data, size_t size);
TD_CHECKED bool reply_text(td_context *context, reply *out, const char *text);

// Room for up to `size` bytes, of which reply_commit then appends the first `used`.
TD_CHECKED char *reply_reserve(td_context *context, reply *out, size_t size);
TD_CHECKED bool reply_commit(td_context *context, reply *out, size_t used);

// A copy of the whole body in one piece, with a zero after it.
TD_CHECKED char *reply_joined(td_context *context, const reply *out);

// `name` is a constant; `value` is copied.
TD_CHECKED bool reply_add_header(td_context *context, reply *out, const char *name, const char *value);

#endif
