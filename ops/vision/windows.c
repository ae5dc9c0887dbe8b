#include "ops/vision/windows.h"

#include <inttypes.h>

// With these limits, no index of a tap overflows.
#define MAX_SETTING (1 << 30)
#define MAX_LENGTH ((int64_t)1 << 61)

static bool check_list(td_context *context, const td_argument *list, const td_tensor *x, int wanted,
                       int least) {
    if (list->present && list->length != wanted) {
        return td_invalid(context, "%s has %d entries, but `x` %s needs %d", list->name, list->length,
                          td_tensor_shape_text(x).text, wanted);
    }
    for (int i = 0; i < list->length; i++) {
        if (list->list[i] < least || list->list[i] > MAX_SETTING) {
            return td_invalid(context, "%s[%d] is %" PRId64 " but must be from %d to %d", list->name, i,
                              list->list[i], least, MAX_SETTING);
        }
    }
    return true;
}

static int64_t entry_or(const td_argument *list, int i, int64_t fallback) {
    return list->present ? list->list[i] : fallback;
}

static int64_t divide_down(int64_t number, int64_t divisor) {
    return number / divisor - (number % divisor < 0);
}

// The count is negative where the kernel is far too long.
static void count_windows(window_axis *axis, pool_padding padding, bool rounds_up) {
    int64_t extent = (axis->taps - 1) * axis->dilation + 1;
    if (padding == POOL_SAME_UPPER || padding == POOL_SAME_LOWER) {
        axis->windows = divide_down(axis->length - 1, axis->stride) + 1;
        int64_t pads = TD_MAX((axis->windows - 1) * axis->stride + extent - axis->length, 0);
        axis->before = (pads + (padding == POOL_SAME_LOWER)) / 2;
        axis->after = pads - axis->before;
        return;
    }
    int64_t room = axis->length + axis->before + axis->after - extent;
    axis->windows = divide_down(room, axis->stride) + 1;
    if (rounds_up && padding == POOL_NOTSET) {
        axis->windows = divide_down(room + axis->stride - 1, axis->stride) + 1;
        // The last window is dropped if it starts behind `x`.
        axis->windows -=
            axis->windows > 0 && (axis->windows - 1) * axis->stride >= axis->before + axis->length;
    }
}

static bool read_axis(td_context *context, const td_argument *arguments, int i, window_axis *axis) {
    const td_tensor *x = &arguments[POOL_X].tensor;
    pool_padding padding = (pool_padding)arguments[POOL_AUTO_PAD].integer;
    *axis = (window_axis){.length = x->shape[2 + i],
                          .taps = arguments[POOL_KERNEL_SHAPE].list[i],
                          .stride = entry_or(&arguments[POOL_STRIDES], i, 1),
                          .dilation = entry_or(&arguments[POOL_DILATIONS], i, 1),
                          .before = entry_or(&arguments[POOL_PADS], i, 0),
                          .after = entry_or(&arguments[POOL_PADS], x->rank - 2 + i, 0)};
    if (padding != POOL_NOTSET && (axis->before || axis->after)) {
        return td_invalid(context, "give `pads` or `auto_pad`, not both");
    }
    if (axis->length > MAX_LENGTH) {
        return td_invalid(context, "axis %d of `x` %s is longer than the limit of 2^61", 2 + i,
                          td_tensor_shape_text(x).text);
    }
    count_windows(axis, padding, arguments[POOL_CEIL_MODE].integer);
    if (axis->windows < 0 && axis->length > 0) {
        return td_invalid(
            context,
            "`kernel_shape`[%d] spans %" PRId64 " elements, but axis %d of `x` has %" PRId64 " with its pads",
            i, (axis->taps - 1) * axis->dilation + 1, 2 + i, axis->length + axis->before + axis->after);
    }
    axis->windows = TD_MAX(axis->windows, 0);
    return true;
}

bool td_windows_read(td_context *context, const td_argument *arguments, pool_windows *windows) {
    const td_tensor *x = &arguments[POOL_X].tensor;
    int spatial = x->rank - 2;
    if (spatial < 1 || spatial > POOL_AXES) {
        return td_invalid(context, "`x` has shape %s but must be [N,C,W], [N,C,H,W] or [N,C,D,H,W]",
                          td_tensor_shape_text(x).text);
    }
    if (!check_list(context, &arguments[POOL_KERNEL_SHAPE], x, spatial, 1) ||
        !check_list(context, &arguments[POOL_STRIDES], x, spatial, 1) ||
        !check_list(context, &arguments[POOL_PADS], x, 2 * spatial, 0) ||
        !check_list(context, &arguments[POOL_DILATIONS], x, spatial, 1)) {
        return false;
    }
    window_axis single = {.length = 1, .windows = 1, .taps = 1, .stride = 1, .dilation = 1};
    *windows = (pool_windows){{single, single, single}, {x->shape[0], x->shape[1]}};
    for (int i = 0; i < spatial; i++) {
        window_axis *axis = &windows->axes[POOL_AXES - spatial + i];
        if (!read_axis(context, arguments, i, axis)) {
            return false;
        }
        windows->shape[2 + i] = axis->windows;
    }
    return true;
}
