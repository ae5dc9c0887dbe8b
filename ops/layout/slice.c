#include "ops/core/axes.h"
#include "ops/core/descriptor.h"
#include "ops/layout/bounds.h"
#include "ops/layout/strided.h"
#include "ops/layout/view.h"

#include <string.h>

enum { X, STARTS, ENDS, AXES, STEPS };

typedef struct {
    int64_t start, step, size;
} range;

// The step of a range of up to one element is 1, so that no stride can overflow.
static range range_of(int64_t size, int64_t start, int64_t end, int64_t step) {
    int64_t last = step > 0 ? size : size - 1;
    start = td_clamp_bound(start, size, 0, last);
    end = td_clamp_bound(end, size, step > 0 ? 0 : -1, last);
    if (step > 0 ? end <= start : end >= start) {
        return (range){0, 1, 0};
    }
    int64_t count = (end - start + (step > 0 ? -1 : 1)) / step + 1;
    return (range){start, count > 1 ? step : 1, count};
}

static bool check_lengths(td_context *context, const td_argument *arguments) {
    const td_tensor *x = &arguments[X].tensor;
    int length = arguments[STARTS].length;
    for (int i = ENDS; i <= STEPS; i++) {
        if (arguments[i].present && arguments[i].length != length) {
            return td_invalid(context, "%s has length %d but `starts` has length %d", arguments[i].name,
                              arguments[i].length, length);
        }
    }
    return length <= x->rank || td_invalid(context, "`starts` has length %d but `x` %s has rank %d", length,
                                           td_tensor_shape_text(x).text, x->rank);
}

static bool read_ranges(td_context *context, const td_argument *arguments, range *ranges) {
    const td_tensor *x = &arguments[X].tensor;
    td_axes axes;
    if (!check_lengths(context, arguments) ||
        !td_axes_resolve(context, "axes", &arguments[AXES], x->rank, &axes)) {
        return false;
    }
    for (int axis = 0; axis < x->rank; axis++) {
        ranges[axis] = (range){0, 1, x->shape[axis]};
    }
    for (int i = 0; i < arguments[STARTS].length; i++) {
        int axis = arguments[AXES].present ? axes.items[i] : i;
        int64_t step = arguments[STEPS].present ? arguments[STEPS].list[i] : 1;
        if (step == 0) {
            return td_invalid(context, "`steps`[%d] is 0 but must be positive, or negative to go backwards",
                              i);
        }
        ranges[axis] = range_of(x->shape[axis], arguments[STARTS].list[i], arguments[ENDS].list[i], step);
    }
    return true;
}

bool td_slice_view(td_context *context, const td_node *node, td_view *view) {
    const td_tensor *x = &node->arguments[X].tensor;
    td_tensor *y = &view->tensor;
    range ranges[TD_MAX_RANK] = {0};
    if (!read_ranges(context, node->arguments, ranges)) {
        return false;
    }
    *y = *x;
    for (int axis = 0; axis < x->rank; axis++) {
        view->axes[axis] = axis;
        y->shape[axis] = ranges[axis].size;
    }
    if (!td_tensor_describe(context, x->dtype, x->rank, y->shape, y)) {
        return false;
    }
    int64_t first = 0;
    if (y->count > 0) {
        td_row_major_strides(x->rank, x->shape, view->strides);
        for (int axis = 0; axis < x->rank; axis++) {
            first += ranges[axis].start * view->strides[axis];
            view->strides[axis] *= ranges[axis].step;
        }
    }
    y->data = (char *)x->data + (size_t)first * td_dtype_size(x->dtype);
    return true;
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_tensor *x = &node->arguments[X].tensor;
    td_view view;
    if (!td_slice_view(context, node, &view)) {
        return false;
    }
    // A view holds on to all of x, so a small part is copied.
    if (2 * view.tensor.count >= x->count && (x->count == 0 || td_view_is_contiguous(&view))) {
        memcpy(y, &view.tensor, td_tensor_used_size(&view.tensor));
        return true;
    }
    return td_tensor_new(context, x->dtype, x->rank, view.tensor.shape, y) &&
           (y->count == 0 || td_view_copy(context, &view.tensor, view.strides, y->data));
}

const td_op td_op_slice = {
    .name = "slice",
    .summary = "Takes a range of each of some axes, forwards or backwards.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "Any tensor.", .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER("starts", TD_LIST,
                     "The first index of each range. A negative one counts from the end, and one outside the "
                     "axis is clamped."),
        TD_PARAMETER("ends", TD_LIST, "The index that each range stops before, read in the same way."),
        TD_PARAMETER("axes", TD_LIST, "The axis of each range. Without it, 0, 1 and so on.",
                     .optional = true),
        TD_PARAMETER("steps", TD_LIST, "The step of each range, which is not 0. Without it, 1.",
                     .optional = true)),
    .results = TD_Y("The chosen elements, with the rank of x."),
    .flags = TD_MOVES | TD_READS_IN_PLACE,
    .example_request = "{\"x\":[[1,2,3],[4,5,6]],\"starts\":[-1],\"ends\":[-4],\"axes\":[1],\"steps\":[-2]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,2],\"data\":[[3,1],[6,4]]}}",
    .run = run,
};
