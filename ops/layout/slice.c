#include "ops/core/axes.h"
#include "ops/core/descriptor.h"
#include "ops/layout/bounds.h"
#include "ops/layout/strided.h"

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

static bool copy_ranges(td_context *context, const td_tensor *x, const range *ranges, td_tensor *y) {
    td_strided copy = {.width = td_dtype_size(x->dtype), .to = y->data, .rank = x->rank};
    int64_t strides[TD_MAX_RANK], first = 0;
    td_row_major_strides(x->rank, x->shape, strides);
    for (int axis = 0; axis < copy.rank; axis++) {
        copy.axes[axis].size = ranges[axis].size;
        copy.axes[axis].from_stride = ranges[axis].step * strides[axis];
        first += ranges[axis].start * strides[axis];
    }
    copy.from = (const char *)x->data + (size_t)first * copy.width;
    td_strided_pack(&copy);
    return td_strided_copy(context, &copy);
}

// Whether the chosen elements follow each other in x, and the offset of the first. There is at least one.
static bool find_stretch(const td_tensor *x, const range *ranges, size_t *first) {
    bool takes_all = false;
    for (int axis = 0; axis < x->rank; axis++) {
        range taken = ranges[axis];
        if ((takes_all && taken.size != x->shape[axis]) || (taken.size > 1 && taken.step != 1)) {
            return false;
        }
        takes_all |= taken.size > 1;
        *first = *first * (size_t)x->shape[axis] + (size_t)taken.start;
    }
    return true;
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    td_tensor *y = &results[0];
    range ranges[TD_MAX_RANK] = {0};
    if (!read_ranges(context, node->arguments, ranges)) {
        return false;
    }
    int64_t shape[TD_MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++) {
        shape[axis] = ranges[axis].size;
    }
    if (!td_tensor_describe(context, x->dtype, x->rank, shape, y)) {
        return false;
    }
    // A view holds on to all of x, so a small part is copied.
    size_t first = 0;
    if (2 * y->count >= x->count && (x->count == 0 || find_stretch(x, ranges, &first))) {
        y->data = (char *)x->data + first * td_dtype_size(x->dtype);
        y->buffer = x->buffer;
        return true;
    }
    return td_tensor_new(context, x->dtype, x->rank, shape, y) &&
           (y->count == 0 || copy_ranges(context, x, ranges, y));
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
