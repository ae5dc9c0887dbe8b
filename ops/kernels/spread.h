// The inner loop of dilate: one tile of the result, filled and then given its share of the source.
#ifndef OPS_KERNELS_SPREAD_H
#define OPS_KERNELS_SPREAD_H

#include "ops/kernels/dispatch.h"

// Small enough that the source's elements land on lines that the fill has just brought into L1.
#define SPREAD_TILE_BYTES 4096

// The source is a series of rows, one after another, which go to `offsets` in the tile.
typedef struct {
    size_t width;
    // The fill, repeated over 8 bytes.
    uint64_t pattern;
    // The elements of a row land this many apart.
    size_t stride;
    // In bytes, from where the first row goes.
    uint16_t offsets[SPREAD_TILE_BYTES];
} spread_layout;

typedef struct {
    char *start;
    size_t bytes;
    // Where the first row goes.
    char *to;
    const char *from;
    // May be 0.
    size_t rows;
    size_t row_length;
} spread_tile;

typedef struct {
    void (*write_tile)(const spread_layout *layout, const spread_tile *tile);
} spread_table;

TD_DECLARE_KERNELS(spread_table, spread_kernels)

#endif
