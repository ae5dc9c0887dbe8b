// Sampling at scattered points. A stencil says where each point's corners lie and what they weigh, and then
// serves every channel.
#ifndef OPS_KERNELS_STENCIL_H
#define OPS_KERNELS_STENCIL_H

#include "ops/kernels/dispatch.h"

#define STENCIL_MAX_AXES 3
#define STENCIL_MAX_POINTS 256
#define STENCIL_ENTRIES 4096
// The most elements in a channel, so that an index and its mirror image fit int32.
#define STENCIL_MAX_PLANE (1 << 29)

// Corner c of point i is entry c * stencil_pitch(points) + i. Every entry has a valid offset, those that
// round up the pitch too. A corner of weight 0 counts as 0, even where the channel holds NaN.
typedef struct {
    size_t points;
    size_t corners;
    // What lies this many elements after a corner is likely to be read soon.
    size_t lookahead;
    int32_t offsets[STENCIL_ENTRIES];
    union {
        float of_float[STENCIL_ENTRIES];
        double of_double[STENCIL_ENTRIES];
    } weights;
} stencil;

static inline size_t stencil_pitch(size_t points) {
    return (points + 7) / 8 * 8;
}

typedef enum { GRID_LINEAR, GRID_NEAREST, GRID_CUBIC } grid_mode;
typedef enum { GRID_ZEROS, GRID_BORDER, GRID_REFLECTION } grid_padding;

typedef struct {
    grid_mode mode;
    grid_padding padding;
    bool aligns_corners;
    int axes;
    int32_t sizes[STENCIL_MAX_AXES];
} grid_space;

static inline size_t grid_taps(grid_mode mode) {
    return mode == GRID_NEAREST ? 1 : mode == GRID_LINEAR ? 2 : 4;
}

typedef struct {
    // The stencil for points of grid_sample's grid. Their corners must fit STENCIL_ENTRIES.
    void (*locate)(stencil *out, const void *grid, size_t points, const grid_space *space);
    // Each point's sum of weighted corners. With `continues`, what `to` holds is one more term.
    void (*sum)(void *to, const void *channel, const stencil *at, bool continues);
    // The same with the largest term in place of the sum.
    void (*max)(void *to, const void *channel, const stencil *at, bool continues);
    // Each point's only corner, as an element of `width` bytes.
    void (*pick)(void *to, const void *channel, const stencil *at, size_t width);
} stencil_loops;

typedef struct {
    stencil_loops float32;
    stencil_loops float64;
} stencil_table;

TD_DECLARE_KERNELS(stencil_table, stencil_kernels)

#endif
