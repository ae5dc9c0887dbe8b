#include "ops/kernels/colours.h"

TD_INLINE unsigned blend(unsigned colour, unsigned under, unsigned alpha) {
    return (uint16_t)(colour * alpha + under * (255 - alpha) + 127) / 255;
}

TD_INLINE void change_pixels(colour_change how, const uint8_t *restrict from, size_t count,
                             uint8_t *restrict to) {
    bool has_colour = how.channels >= 3, has_alpha = how.channels % 2 == 0;
    for (size_t i = 0; i < count; i++, from += how.channels, to += how.new_channels) {
        unsigned red = from[0], green = from[has_colour], blue = from[has_colour ? 2 : 0];
        unsigned alpha = has_alpha ? from[how.channels - 1] : 255;
        if (has_alpha && how.background) {
            red = blend(red, how.background[0], alpha);
            green = blend(green, how.background[1], alpha);
            blue = blend(blue, how.background[2], alpha);
        }
        if (how.new_channels == 1) {
            // ITU-R 601's weights, in 16 bits.
            to[0] = (uint8_t)((red * 19595 + green * 38470 + blue * 7471 + 32768) >> 16);
            continue;
        }
        to[0] = (uint8_t)(how.reverses ? blue : red);
        to[1] = (uint8_t)green;
        to[2] = (uint8_t)(how.reverses ? red : blue);
        if (how.new_channels == 4) {
            to[3] = (uint8_t)alpha;
        }
    }
}

// The constants give each case of a photo a vector loop of its own.
static void change(const colour_change *how, const uint8_t *from, size_t count, uint8_t *to) {
    if (how->channels == 3 && how->new_channels == 1) {
        change_pixels((colour_change){3, 1, false, NULL}, from, count, to);
    } else if (how->channels == 3 && how->new_channels == 4) {
        change_pixels((colour_change){3, 4, false, NULL}, from, count, to);
    } else if (how->channels == 4 && how->new_channels == 3 && !how->reverses && how->background) {
        uint8_t under[] = {how->background[0], how->background[1], how->background[2]};
        change_pixels((colour_change){4, 3, false, under}, from, count, to);
    } else {
        change_pixels(*how, from, count, to);
    }
}

const colour_table TD_KERNELS(colour_kernels) = {change};
