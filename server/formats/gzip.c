#include "server/formats/gzip.h"

#include "server/formats/binary/binary.h"
#include "server/text/words.h"

#define ZLIB_CONST
#include <zlib.h>

// Of a file, and again of Content-Encoding. A gzip file can unpack to itself.
#define MAX_LAYERS 4
#define LEAST_GROWTH ((size_t)16 << 10)
#define GZIP_MAGIC "\x1F\x8B"

// The values are those of zlib's windowBits.
typedef enum { FRAME_NONE = -MAX_WBITS, FRAME_ZLIB = MAX_WBITS, FRAME_GZIP = MAX_WBITS + 16 } frame;

typedef struct {
    decoder *in;
    frame kind;
    byte_span packed;
    // zlib's own totals start again with each member.
    size_t consumed;
    z_stream stream;
    uint8_t *data;
    size_t size, capacity;
} inflater;

static void *allocate_state(void *context, unsigned count, unsigned item_size) {
    return td_allocate(context, count, item_size);
}

static void free_state(void *context, void *memory) {
    td_free(context, memory);
}

// By a quarter, so that little of the memory budget is held for nothing. One byte past the allowance is
// room enough to see that it is exceeded.
static bool grow(inflater *work) {
    size_t growth = TD_MAX(work->size / 4, LEAST_GROWTH);
    size_t capacity = work->size + TD_MIN(growth, work->in->unpack_allowance - work->size) + 1;
    td_context *context = work->in->context;
    work->data = work->data ? td_resize(context, work->data, capacity, 1) : td_allocate(context, capacity, 1);
    work->capacity = capacity;
    return work->data != NULL;
}

static int inflate_step(inflater *work) {
    z_stream *stream = &work->stream;
    stream->next_in = work->packed.data + work->consumed;
    stream->avail_in = (uInt)TD_MIN(work->packed.size - work->consumed, BINARY_STEP);
    stream->next_out = work->data + work->size;
    stream->avail_out = (uInt)TD_MIN(work->capacity - work->size, BINARY_STEP);
    int status = inflate(stream, Z_NO_FLUSH);
    work->consumed = (size_t)(stream->next_in - work->packed.data);
    work->size = (size_t)(stream->next_out - work->data);
    return status;
}

static bool report(const inflater *work, int status) {
    td_context *context = work->in->context;
    if (status == Z_BUF_ERROR) {
        return td_fail(context, TD_MALFORMED_BODY, "the data is cut off at byte %zu", work->consumed);
    }
    const char *cause = work->stream.msg ? work->stream.msg : zError(status);
    if (strcmp(cause, "incorrect data check") == 0) {
        cause = work->kind == FRAME_GZIP ? "its CRC does not match" : "its checksum does not match";
    }
    // Where an allocation failed, that error is set already, and stays.
    return td_fail(context, TD_MALFORMED_BODY, "the data is damaged before byte %zu: %s", work->consumed,
                   cause);
}

static bool inflate_member(inflater *work) {
    decoder *in = work->in;
    int status = Z_OK;
    while (status == Z_OK) {
        if (!td_keep_going(in->context) || (work->size == work->capacity && !grow(work))) {
            return false;
        }
        status = inflate_step(work);
        if (work->size > in->unpack_allowance) {
            return td_fail(
                in->context, TD_TOO_LARGE,
                "it unpacks to more than the %zu bytes that are left of the limit of %zu (max_body)",
                in->unpack_allowance, in->max_body);
        }
    }
    return status == Z_STREAM_END || report(work, status);
}

static bool inflate_members(inflater *work) {
    while (inflate_member(work)) {
        byte_span rest = span_from(work->packed, work->consumed);
        if (rest.size == 0) {
            return true;
        }
        if (work->kind != FRAME_GZIP || !span_starts_with(rest, GZIP_MAGIC)) {
            return td_fail(work->in->context, TD_MALFORMED_BODY,
                           "%zu extra bytes follow the data at byte %zu", rest.size, work->consumed);
        }
        inflateReset(&work->stream);
    }
    return false;
}

static bool unpack_layer(decoder *in, frame kind, byte_span *bytes) {
    td_context *context = in->context;
    inflater work = {.in = in, .kind = kind, .packed = *bytes};
    work.stream = (z_stream){.zalloc = allocate_state, .zfree = free_state, .opaque = context};
    int status = inflateInit2(&work.stream, kind);
    bool whole = status == Z_OK ? inflate_members(&work)
                                : td_fail(context, TD_INTERNAL, "zlib cannot start: %s", zError(status));
    inflateEnd(&work.stream);
    const uint8_t *data = whole ? td_resize(context, work.data, work.size, 1) : NULL;
    if (!data) {
        td_error_prefix(&context->error, "%s", kind == FRAME_GZIP ? "gzip" : "deflate");
        return false;
    }
    in->unpack_allowance -= work.size;
    *bytes = (byte_span){data, work.size, td_buffer_of(data)};
    return true;
}

// A safetensors file can start with the same bytes, but gzip never has its brace at byte 8.
static bool is_gzip_file(byte_span bytes) {
    return span_starts_with(bytes, GZIP_MAGIC) && (bytes.size <= 8 || bytes.data[8] != '{');
}

bool gzip_unpack_file(decoder *in, byte_span *file) {
    for (int layer = 0; is_gzip_file(*file); layer++) {
        if (layer == MAX_LAYERS) {
            return td_fail(in->context, TD_UNSUPPORTED_FORMAT,
                           "the file is gzipped more than %d times over; gzip it once", MAX_LAYERS);
        }
        const uint8_t *packed = file->data;
        if (!unpack_layer(in, FRAME_GZIP, file)) {
            return false;
        }
        if (layer > 0) {
            td_free(in->context, (void *)packed);
        }
    }
    return true;
}

static bool has_zlib_header(byte_span bytes) {
    return bytes.size >= 2 && (bytes.data[0] & 0x8F) == Z_DEFLATED &&
           (bytes.data[0] << 8 | bytes.data[1]) % 31 == 0;
}

static bool undo_coding(decoder *in, const char *coding, byte_span *body) {
    size_t length = strcspn(coding, ", \t");
    bool is_gzip = text_is_word(coding, length, "gzip") || text_is_word(coding, length, "x-gzip");
    if (!is_gzip && !text_is_word(coding, length, "deflate")) {
        return text_is_word(coding, length, "identity") ||
               td_fail(in->context, TD_UNSUPPORTED_FORMAT,
                       "Content-Encoding \"%.*s\" is not read; use gzip or deflate, or no compression",
                       (int)TD_MIN(length, 64), coding);
    }
    if (body->size == 0) {
        return true;
    }
    if (!is_gzip) {
        return unpack_layer(in, has_zlib_header(*body) ? FRAME_ZLIB : FRAME_NONE, body);
    }
    if (!span_starts_with(*body, GZIP_MAGIC)) {
        return td_fail(in->context, TD_MALFORMED_BODY,
                       "Content-Encoding says gzip, but there is no gzip header at byte 0; gzip the data, or "
                       "leave out Content-Encoding");
    }
    return unpack_layer(in, FRAME_GZIP, body);
}

bool gzip_unpack_body(decoder *in, const char *encoding, byte_span *body) {
    const char *codings[MAX_LAYERS];
    size_t count = 0;
    const char *list = encoding;
    while (list && *(list += strspn(list, ", \t"))) {
        if (count == MAX_LAYERS) {
            return td_fail(in->context, TD_UNSUPPORTED_FORMAT,
                           "Content-Encoding lists more than %d codings; compress the body once", MAX_LAYERS);
        }
        codings[count++] = list;
        list += strcspn(list, ", \t");
    }
    // They are listed in the order in which they were applied.
    while (count > 0) {
        if (!undo_coding(in, codings[--count], body)) {
            return false;
        }
    }
    return true;
}
