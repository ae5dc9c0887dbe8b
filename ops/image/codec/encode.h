// What the encoders of PNG and JPEG share.
#ifndef OPS_IMAGE_CODEC_ENCODE_H
#define OPS_IMAGE_CODEC_ENCODE_H

#include "tensord/image.h"

typedef struct {
    // Rows of uint8, or for PNG of uint16.
    const td_tensor *pixels;
    size_t height, width, channels;
    // The file so far.
    uint8_t *bytes;
    size_t size, capacity;
} image_encoding;

// Makes room for at least `size` more bytes of the file.
TD_CHECKED bool image_encoding_reserve(td_context *context, image_encoding *encoding, size_t size);

static inline uint8_t *image_encoding_row(const image_encoding *encoding, size_t row) {
    return (uint8_t *)encoding->pixels->data + row * (td_tensor_bytes(encoding->pixels) / encoding->height);
}

TD_CHECKED bool image_encode_jpeg(td_context *context, image_encoding *encoding);
TD_CHECKED bool image_encode_png(td_context *context, image_encoding *encoding);

#endif
