// The sliding windows of max_pool and average_pool.
#ifndef OPS_VISION_WINDOWS_H
#define OPS_VISION_WINDOWS_H

#include "tensord/op.h"

// The parameters that both ops start with.
enum { POOL_X, POOL_KERNEL_SHAPE, POOL_STRIDES, POOL_PADS, POOL_DILATIONS, POOL_AUTO_PAD, POOL_CEIL_MODE };

typedef enum { POOL_NOTSET, POOL_SAME_UPPER, POOL_SAME_LOWER, POOL_VALID } pool_padding;

typedef struct {
    int64_t length, windows;
    int64_t taps, stride, dilation;
    int64_t before, after;
} window_axis;

// A tensor with fewer spatial axes gets leading ones of length 1.
enum { POOL_DEPTH, POOL_HEIGHT, POOL_WIDTH, POOL_AXES };

typedef struct {
    window_axis axes[POOL_AXES];
    // Of the result.
    int64_t shape[2 + POOL_AXES];
} pool_windows;

TD_CHECKED bool td_windows_read(td_context *context, const td_argument *arguments, pool_windows *windows);

// Some taps of a window: the index in `x` of the first, and their number.
typedef struct {
    int64_t first, count;
} window_span;

// The taps of a window that lie from `low` up to `high`, which is left out.
static inline window_span td_window_within(const window_axis *axis, int64_t window, int64_t low,
                                           int64_t high) {
    window_span span = {window * axis->stride - axis->before, axis->taps};
    int64_t last = span.first + (axis->taps - 1) * axis->dilation;
    if (last >= high) {
        span.count -= (last - high) / axis->dilation + 1;
    }
    if (span.first < low) {
        int64_t skipped = (low - 1 - span.first) / axis->dilation + 1;
        span.first += skipped * axis->dilation;
        span.count -= skipped;
    }
    span.count = TD_MAX(span.count, 0);
    return span;
}

static inline window_span td_window_inside(const window_axis *axis, int64_t window) {
    return td_window_within(axis, window, 0, axis->length);
}

#endif
