// Changing the channels of 8-bit pixels, with Pillow's rounding.
#ifndef OPS_KERNELS_COLOURS_H
#define OPS_KERNELS_COLOURS_H

#include "ops/kernels/dispatch.h"

typedef struct {
    // 1 to 4: grey, grey and alpha, RGB, or RGBA. No result has 2.
    size_t channels, new_channels;
    // Three new channels come as blue, green and red.
    bool reverses;
    // Red, green and blue to put under transparency, or NULL.
    const uint8_t *background;
} colour_change;

typedef struct {
    void (*change)(const colour_change *change, const uint8_t *from, size_t count, uint8_t *to);
} colour_table;

TD_DECLARE_KERNELS(colour_table, colour_kernels)

#endif
