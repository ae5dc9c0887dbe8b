#include "server/formats/inflate.h"

#include "server/formats/binary/binary.h"

#define ZLIB_CONST
#include <zlib.h>

#define LEAST_GROWTH ((size_t)64 << 10)

typedef struct {
    td_context *context;
    deflate_frame frame;
    byte_span packed;
    // zlib's own totals start again with each gzip member.
    size_t consumed;
    z_stream stream;
    uint8_t *data;
    size_t size, capacity, limit;
} inflater;

static void *allocate_state(void *context, unsigned count, unsigned item_size) {
    return td_allocate(context, count, item_size);
}

static void free_state(void *context, void *memory) {
    td_free(context, memory);
}

// The output grows by a quarter at a time, so a size that a file only declares takes nothing from the budget.
static bool grow(inflater *state) {
    size_t growth = TD_MAX(state->size / 4, LEAST_GROWTH);
    state->capacity = state->size + TD_MIN(growth, state->limit - state->size) + 1;
    state->data = state->data ? td_resize(state->context, state->data, state->capacity, 1)
                              : td_allocate(state->context, state->capacity, 1);
    return state->data != NULL;
}

static int inflate_step(inflater *state) {
    z_stream *stream = &state->stream;
    stream->next_in = state->packed.data + state->consumed;
    stream->avail_in = (uInt)TD_MIN(state->packed.size - state->consumed, BINARY_STEP);
    stream->next_out = state->data + state->size;
    stream->avail_out = (uInt)TD_MIN(state->capacity - state->size, BINARY_STEP);
    int status = inflate(stream, Z_NO_FLUSH);
    state->consumed = (size_t)(stream->next_in - state->packed.data);
    state->size = (size_t)(stream->next_out - state->data);
    return status;
}

static bool report(const inflater *state, int status) {
    if (status == Z_BUF_ERROR) {
        return td_fail(state->context, TD_MALFORMED_BODY, "the data is cut off at byte %zu", state->consumed);
    }
    const char *cause = state->stream.msg ? state->stream.msg : zError(status);
    if (strcmp(cause, "incorrect data check") == 0) {
        cause = state->frame == FRAME_GZIP ? "its CRC does not match" : "its checksum does not match";
    }
    // If an allocation failed, its error is already set, and td_fail does not replace it.
    return td_fail(state->context, TD_MALFORMED_BODY, "the data is damaged before byte %zu: %s",
                   state->consumed, cause);
}

static bool inflate_all(inflater *state) {
    int status = Z_OK;
    while (status == Z_OK && state->size <= state->limit) {
        if (!td_keep_going(state->context) || (state->size == state->capacity && !grow(state))) {
            return false;
        }
        status = inflate_step(state);
        if (status == Z_STREAM_END && state->frame == FRAME_GZIP &&
            span_starts_with(span_from(state->packed, state->consumed), GZIP_MAGIC)) {
            status = inflateReset(&state->stream);
        }
    }
    if (state->size > state->limit) {
        return true;
    }
    if (status != Z_STREAM_END) {
        return report(state, status);
    }
    return state->consumed == state->packed.size ||
           td_fail(state->context, TD_MALFORMED_BODY, "%zu extra bytes follow the data at byte %zu",
                   state->packed.size - state->consumed, state->consumed);
}

bool inflate_bytes(td_context *context, deflate_frame frame, size_t limit, byte_span *bytes) {
    inflater state = {.context = context, .frame = frame, .packed = *bytes, .limit = limit};
    state.stream = (z_stream){.zalloc = allocate_state, .zfree = free_state, .opaque = context};
    int status = inflateInit2(&state.stream, frame);
    bool done = status == Z_OK ? inflate_all(&state)
                               : td_fail(context, TD_INTERNAL, "zlib cannot start: %s", zError(status));
    inflateEnd(&state.stream);
    const uint8_t *data = done ? td_resize(context, state.data, state.size, 1) : NULL;
    if (data) {
        *bytes = (byte_span){data, state.size, td_buffer_of(data)};
    }
    return data != NULL;
}
