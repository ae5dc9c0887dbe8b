// Resizes an image from its rows as they come, and holds only those that a later output needs. Rows and
// columns are as the image is stored.
#ifndef OPS_IMAGE_RESIZE_STREAM_H
#define OPS_IMAGE_RESIZE_STREAM_H

#include "ops/image/codec/decoder.h"
#include "ops/kernels/resample.h"

typedef enum {
    // Two passes, each rounded to bytes, so that their order shows in the result.
    PASSES_ACROSS_FIRST,
    PASSES_DOWN_FIRST,
    // Two passes that are rounded once.
    PASSES_TOGETHER,
    // Two taps on each axis, as OpenCV rounds them, where the upright image's width lies across or down.
    PASSES_BILINEAR,
    PASSES_BILINEAR_TRANSPOSED,
    // One tap on each axis.
    PASSES_NONE,
} resize_passes;

typedef struct {
    resize_passes passes;
    size_t channels;
    // The part of the image that is read. The tables count from its corner.
    image_window window;
    resample_table rows, columns;
} resize_plan;

// Where the first output goes, and the bytes from there to the next row's and the next column's.
typedef struct {
    uint8_t *pixels;
    ptrdiff_t row_step, column_step;
} resize_target;

// `window` points to the corner of the plan's window. Bands of rows run side by side.
TD_CHECKED bool resize_from_pixels(td_context *context, const resize_plan *plan, const uint8_t *window,
                                   size_t stride, resize_target target);

TD_CHECKED bool resize_from_file(td_context *context, const resize_plan *plan, const image_header *header,
                                 size_t reduction, resize_target target);

#endif
