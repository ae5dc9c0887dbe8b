// Changing the channels of 8-bit pixels, with Pillow's rounding.
#ifndef OPS_IMAGE_CODEC_COLOURS_H
#define OPS_IMAGE_CODEC_COLOURS_H

#include "ops/image/codec/decoder.h"

typedef struct {
    // Grey, grey and alpha, RGB, or RGBA.
    size_t channels;
    // Any but IMAGE_STORED.
    image_mode mode;
    // As in image_request.
    const uint8_t *background;
} colour_change;

void image_change_colours(const colour_change *change, const uint8_t *from, size_t count, uint8_t *to);

#endif
