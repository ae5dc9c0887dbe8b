#include "ops/image/codec/colours.h"

#define INLINE static inline __attribute__((always_inline))

INLINE unsigned blend(unsigned colour, unsigned under, unsigned alpha) {
    return (colour * alpha + under * (255 - alpha) + 127) / 255;
}

INLINE void change_pixels(size_t channels, image_mode mode, const uint8_t *background,
                          const uint8_t *restrict from, size_t count, uint8_t *restrict to) {
    for (size_t i = 0; i < count; i++, from += channels) {
        unsigned red = from[0], green = from[channels >= 3], blue = from[channels >= 3 ? 2 : 0];
        unsigned alpha = channels % 2 ? 255 : from[channels - 1];
        if (channels % 2 == 0 && background) {
            red = blend(red, background[0], alpha);
            green = blend(green, background[1], alpha);
            blue = blend(blue, background[2], alpha);
        }
        if (mode == IMAGE_GRAY) {
            // ITU-R 601's weights, in 16 bits.
            *to++ = (uint8_t)((red * 19595 + green * 38470 + blue * 7471 + 32768) >> 16);
            continue;
        }
        *to++ = (uint8_t)(mode == IMAGE_BGR ? blue : red);
        *to++ = (uint8_t)green;
        *to++ = (uint8_t)(mode == IMAGE_BGR ? red : blue);
        if (mode == IMAGE_RGBA) {
            *to++ = (uint8_t)alpha;
        }
    }
}

// The constant arguments give each case of a photo a loop of its own.
void image_change_colours(const colour_change *change, const uint8_t *from, size_t count, uint8_t *to) {
    if (change->channels == 3 && change->mode == IMAGE_GRAY) {
        change_pixels(3, IMAGE_GRAY, NULL, from, count, to);
    } else if (change->channels == 3 && change->mode == IMAGE_RGBA) {
        change_pixels(3, IMAGE_RGBA, NULL, from, count, to);
    } else if (change->channels == 4 && change->mode == IMAGE_RGB) {
        change_pixels(4, IMAGE_RGB, change->background, from, count, to);
    } else {
        change_pixels(change->channels, change->mode, change->background, from, count, to);
    }
}
