// What decoder.c asks of each format.
#ifndef OPS_IMAGE_CODEC_FORMATS_H
#define OPS_IMAGE_CODEC_FORMATS_H

#include "ops/image/codec/decoder.h"

// The mode is never IMAGE_GRAY, and is IMAGE_RGBA only for a file with alpha. There is no background.
typedef struct {
    const image_header *header;
    image_request request;
    image_rows_fn *take;
    void *argument;
} image_decoding;

// Each gets a header with `file` and `format`, and fills in the rest.
TD_CHECKED bool image_read_jpeg_header(td_context *context, image_header *header);
TD_CHECKED bool image_read_png_header(td_context *context, image_header *header);
TD_CHECKED bool image_read_webp_header(td_context *context, image_header *header);

TD_CHECKED bool image_decode_jpeg(td_context *context, image_decoding *decoding);
TD_CHECKED bool image_decode_png(td_context *context, image_decoding *decoding);
TD_CHECKED bool image_decode_webp(td_context *context, image_decoding *decoding);

#define IMAGE_BAND_ROWS 16

// How many rows of this size to hand over at once, so that they are still in the cache.
static inline size_t image_band_height(size_t row_size) {
    return TD_MAX(1, TD_MIN(IMAGE_BAND_ROWS, ((size_t)512 << 10) / row_size));
}

// Hands over the window of an image that is in memory as a whole.
TD_CHECKED bool image_give_window(td_context *context, const image_decoding *decoding, const uint8_t *image);

// The turn that the EXIF data asks for, or else the XMP text. Either may be empty, and damage means no turn.
image_turn image_find_turn(td_string exif, td_string xmp);

static inline bool image_has_at(td_string bytes, size_t at, const char *wanted, size_t size) {
    return bytes.size >= at + size && memcmp(bytes.data + at, wanted, size) == 0;
}
#define IMAGE_HAS_AT(bytes, at, literal) image_has_at(bytes, at, literal, sizeof(literal) - 1)

// What follows the first `count` bytes, if anything.
static inline td_string image_after(td_string bytes, size_t count) {
    return count < bytes.size ? (td_string){bytes.data + count, bytes.size - count} : (td_string){"", 0};
}

// The big-endian number of `size` bytes at `at`, or 0 where the bytes end before it does.
static inline size_t image_number_at(td_string bytes, size_t at, size_t size) {
    size_t number = 0;
    for (size_t i = 0; i < size && at + size <= bytes.size; i++) {
        number = number << 8 | (uint8_t)bytes.data[at + i];
    }
    return number;
}

// The same for a little-endian number of 1 to 8 bytes.
static inline size_t image_little_number_at(td_string bytes, size_t at, size_t size) {
    return __builtin_bswap64(image_number_at(bytes, at, size)) >> (64 - 8 * size);
}

#endif
