// The core of linear and cubic `resize`: any tile of a resized plane, from a table for each of its two axes.
#ifndef OPS_VISION_RESIZE_ROWS_H
#define OPS_VISION_RESIZE_ROWS_H

#include "ops/vision/resize_tables.h"

#define RESIZE_TILE_COLUMNS 2048

typedef struct {
    const td_context *context;
    // float32 or float64.
    td_dtype dtype;
    // Of a plane of the source.
    size_t height, width;
    // An axis that is not resized has only a `count`, and no taps. One of the two must be resized.
    resize_table rows, columns;
} resize_pass;

typedef struct {
    size_t first_row, rows;
    // At most RESIZE_TILE_COLUMNS.
    size_t first_column, columns;
} resize_tile;

// Writes the tile's rows `pitch` elements apart. An element's bits do not depend on the tile that it is in.
// It runs on any thread, and returns early once the job is cancelled.
void td_resize_tile(const resize_pass *pass, const void *plane, resize_tile tile, void *to, size_t pitch);

// Resizes all planes of `x`, and fills `y`.
TD_CHECKED bool td_resize_planes(td_context *context, const resize_pass *pass, const td_tensor *x,
                                 td_tensor *y);

// Describes the result of a node of `resize`, and the pass over the last two axes that makes it. False
// without an error where the op would do more than that one pass, or nothing.
TD_CHECKED bool td_resize_as_one_pass(td_context *context, const td_node *node, resize_pass *pass,
                                      td_tensor *y);

#endif
