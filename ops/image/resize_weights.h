// Which pixels along one axis make each resized pixel, and with what weights.
#ifndef OPS_IMAGE_RESIZE_WEIGHTS_H
#define OPS_IMAGE_RESIZE_WEIGHTS_H

#include "ops/kernels/resample.h"

// Both are in the order of resize_image's words.
typedef enum { IMAGE_NEAREST, IMAGE_BILINEAR, IMAGE_BICUBIC, IMAGE_LANCZOS } image_filter;
typedef enum { IMAGE_LIKE_PILLOW, IMAGE_LIKE_OPENCV } image_library;

typedef struct {
    image_filter filter;
    image_library like;
} image_method;

// `size` pixels become `resized`, of which `count` are wanted, from `skipped` on. None but `skipped` is 0.
typedef struct {
    size_t size, resized, skipped, count;
    // The pixels are stored in reverse, and the table's outputs come in reverse too.
    bool is_mirrored;
} image_axis;

// The table counts its inputs from `*start`, the first stored pixel that it needs. Pillow's weights have
// RESAMPLE_BITS and OpenCV's RESAMPLE_SHORT_BITS. IMAGE_NEAREST has none.
TD_CHECKED bool image_axis_table(td_context *context, image_method method, const image_axis *axis,
                                 resample_table *table, size_t *start);

#endif
