// Decoding a whole image into memory, turned as its header says.
#ifndef OPS_IMAGE_UPRIGHT_H
#define OPS_IMAGE_UPRIGHT_H

#include "ops/image/codec/decoder.h"

static inline size_t upright_height(const image_header *header) {
    return header->turn.transposes ? header->width : header->height;
}

static inline size_t upright_width(const image_header *header) {
    return header->turn.transposes ? header->height : header->width;
}

// Adds the image's bytes in this mode to `*total`, and refuses a total beyond max_body.
TD_CHECKED bool upright_count_bytes(td_context *context, const image_header *header, image_mode mode,
                                    size_t *total);

// `background` is as in image_request.
TD_CHECKED bool upright_decode(td_context *context, const image_header *header, image_mode mode,
                               const uint8_t *background, uint8_t *pixels);

#endif
