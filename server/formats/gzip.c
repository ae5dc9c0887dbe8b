#include "server/formats/gzip.h"

#include "server/formats/inflate.h"
#include "server/text/words.h"

// A gzip file can unpack to itself, so the layers of a file are limited, and so are those of
// Content-Encoding.
#define MAX_LAYERS 4
#define ZLIB_METHOD_DEFLATE 8

static bool unpack_layer(decoder *in, deflate_frame frame, byte_span *bytes) {
    td_context *context = in->context;
    byte_span unpacked = *bytes;
    if (inflate_bytes(context, frame, in->unpack_allowance, &unpacked) &&
        (unpacked.size <= in->unpack_allowance ||
         td_fail(context, TD_TOO_LARGE,
                 "it unpacks to more than the %zu bytes that are left of the limit of %zu (max_body)",
                 in->unpack_allowance, in->max_body))) {
        in->unpack_allowance -= unpacked.size;
        *bytes = unpacked;
        return true;
    }
    td_error_prefix(&context->error, "%s", frame == FRAME_GZIP ? "gzip" : "deflate");
    return false;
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
    return bytes.size >= 2 && (bytes.data[0] & 0x8F) == ZLIB_METHOD_DEFLATE &&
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
