#include "ops/core/axes.h"
#include "ops/core/descriptor.h"
#include "ops/layout/fill.h"
#include "ops/layout/margins.h"
#include "ops/layout/strided.h"

#include <inttypes.h>

enum { X, PADS, CONSTANT_VALUE, AXES, MODE };

static const char *const MODES[] = {"constant", "reflect", "edge", "wrap", NULL};

static bool pad_axis(td_context *context, const td_tensor *x, int axis, int64_t before, int64_t after,
                     pad_plan *plan) {
    int64_t size = x->shape[axis], *padded = &plan->shape[axis];
    // With the smaller pad first, a sum overflows only where the whole does.
    bool overflows = __builtin_add_overflow(size, TD_MIN(before, after), padded) ||
                     __builtin_add_overflow(*padded, TD_MAX(before, after), padded);
    if (overflows && TD_MAX(before, after) > 0) {
        return td_fail(context, TD_TOO_LARGE,
                       "axis %d of `x` %s with `pads` %" PRId64 " and %" PRId64
                       " overflows 64 bits, which is beyond any max_memory",
                       axis, td_tensor_shape_text(x).text, before, after);
    }
    if (overflows || *padded < 0) {
        return td_invalid(context,
                          "`pads` %" PRId64 " and %" PRId64 " remove more than axis %d of `x` %s has", before,
                          after, axis, td_tensor_shape_text(x).text);
    }
    int64_t skipped = before < 0 ? -TD_MAX(before, -size) : 0;
    int64_t kept = size - skipped + TD_MIN(after, 0);
    plan->axes[axis] = (padded_axis){skipped, TD_MAX(kept, 0), TD_MAX(before, 0)};
    return true;
}

static bool read_pads(td_context *context, const td_argument *arguments, pad_plan *plan) {
    const td_tensor *x = &arguments[X].tensor;
    const td_argument *pads = &arguments[PADS];
    td_axes axes;
    if (!td_axes_resolve(context, "axes", &arguments[AXES], x->rank, &axes)) {
        return false;
    }
    int count = arguments[AXES].present ? axes.count : x->rank;
    if (pads->length != 2 * count) {
        return td_invalid(context,
                          "`pads` has length %d but needs %d: a start for each %s, then an end for each",
                          pads->length, 2 * count, arguments[AXES].present ? "of `axes`" : "axis of `x`");
    }
    for (int axis = 0; axis < x->rank; axis++) {
        plan->shape[axis] = plan->axes[axis].kept = x->shape[axis];
    }
    for (int i = 0; i < count; i++) {
        int axis = arguments[AXES].present ? axes.items[i] : i;
        if (!pad_axis(context, x, axis, pads->list[i], pads->list[count + i], plan)) {
            return false;
        }
    }
    return true;
}

static bool changes_nothing(const td_argument *pads) {
    for (int i = 0; i < pads->length; i++) {
        if (pads->list[i] != 0) {
            return false;
        }
    }
    return true;
}

// Fills all of y, for the case that nothing of x is kept along `axis`.
static bool write_constant(td_context *context, const pad_plan *plan, const td_tensor *x, int axis,
                           td_tensor *y) {
    if (plan->mode != PAD_CONSTANT) {
        return td_invalid(context,
                          "`mode` %s has nothing to repeat, since no element of axis %d of `x` %s is kept; "
                          "use `mode` constant",
                          MODES[plan->mode], axis, td_tensor_shape_text(x).text);
    }
    td_strided fill = {td_dtype_size(y->dtype), y->data, plan->constant, 1, {{(int64_t)y->count, 1, 0}}};
    return td_strided_copy(context, &fill);
}

static bool write_result(td_context *context, const pad_plan *plan, const td_tensor *x, td_tensor *y) {
    for (int axis = 0; axis < x->rank; axis++) {
        if (plan->axes[axis].kept == 0) {
            return write_constant(context, plan, x, axis, y);
        }
    }
    return td_write_padded(context, plan, x, y);
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    uint64_t fill;
    td_tensor *y = &results[0];
    if (!td_fill_read(context, &node->arguments[CONSTANT_VALUE], &fill)) {
        return false;
    }
    pad_plan plan = {.mode = (pad_mode)node->arguments[MODE].integer, .constant = &fill};
    if (!read_pads(context, node->arguments, &plan)) {
        return false;
    }
    if (changes_nothing(&node->arguments[PADS])) {
        *y = *x;
        return true;
    }
    return td_tensor_new(context, x->dtype, x->rank, plan.shape, y) &&
           (y->count == 0 || write_result(context, &plan, x, y));
}

const td_op td_op_pad = {
    .name = "pad",
    .summary = "Adds margins to the axes, or crops them.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "Any tensor.", .typing = TD_SHARED_DTYPE, .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER(
            "pads", TD_LIST,
            "How much to add at the start of each axis, then at the end of each. A negative number crops."),
        TD_PARAMETER("constant_value", TD_TENSOR,
                     "The number for mode constant. The dtype of x must hold it.", .typing = TD_FOLLOWS_DTYPE,
                     .fallback = "0"),
        TD_PARAMETER("axes", TD_LIST, "The axes that pads refers to. Without it, all of them.",
                     .optional = true),
        TD_PARAMETER("mode", TD_WORD,
                     "What fills a margin: constant_value, the mirror image around the outermost element, "
                     "that element, or the elements at the other end.",
                     .fallback = "\"constant\"", .words = MODES)),
    .results = TD_Y("Each axis is longer by the sum of its two pads."),
    .flags = TD_MOVES | TD_READS_IN_PLACE | TD_WRITES_IN_PLACE,
    .example_request = "{\"x\":[[1,2],[3,4]],\"pads\":[0,1,1,0]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[3,3],\"data\":[[0,1,2],[0,3,4],[0,0,0]]}}",
    .run = run,
};
