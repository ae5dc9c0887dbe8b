// Copies what is kept of x into place, then grows it to full size one axis at a time, innermost first. The
// margins of an axis come from the part of the result that is already written.
#include "ops/core/axes.h"
#include "ops/layout/strided.h"

#include <inttypes.h>

enum { X, PADS, CONSTANT_VALUE, AXES, MODE };
typedef enum { CONSTANT, REFLECT, EDGE, WRAP } pad_mode;

static const char *const MODES[] = {"constant", "reflect", "edge", "wrap", NULL};

// `kept` elements from index `skipped` of x land on index `before` of the result.
typedef struct {
    int64_t skipped, kept, before;
} padded_axis;

typedef struct {
    pad_mode mode;
    const void *constant;
    int64_t shape[TD_MAX_RANK];
    padded_axis axes[TD_MAX_RANK];
} pad_plan;

static bool pad_axis(td_context *context, const td_tensor *x, int axis, int64_t before, int64_t after,
                     pad_plan *plan) {
    int64_t size = x->shape[axis], *padded = &plan->shape[axis];
    // With the smaller pad first, a sum overflows only where the whole does.
    bool overflows = __builtin_add_overflow(size, TD_MIN(before, after), padded) ||
                     __builtin_add_overflow(*padded, TD_MAX(before, after), padded);
    if (overflows && TD_MAX(before, after) > 0) {
        return td_fail(context, TD_TOO_LARGE,
                       "axis %d of x %s with pads %" PRId64 " and %" PRId64
                       " overflows 64 bits, which is beyond any max_memory",
                       axis, td_tensor_shape_text(x).text, before, after);
    }
    if (overflows || *padded < 0) {
        return td_invalid(context, "pads %" PRId64 " and %" PRId64 " remove more than axis %d of x %s has",
                          before, after, axis, td_tensor_shape_text(x).text);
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
                          "pads has length %d but needs %d: a start for each %s, then an end for each",
                          pads->length, 2 * count, arguments[AXES].present ? "of axes" : "axis of x");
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

// One side of one axis. Places along the axis count outwards from the last kept element, which is at 0.
typedef struct {
    td_context *context;
    // All that is written at place 0, as a copy onto itself. Its last axis is spare.
    td_strided face;
    int axis;
    // From one place to the next.
    int64_t stride;
} margin;

// Writes `times` runs of `length` places from `to` on, each from the places `from`, `from + step`, ...
static bool repeat_run(const margin *side, int64_t to, int64_t from, int64_t step, int64_t length,
                       int64_t times) {
    if (length == 0 || times == 0) {
        return true;
    }
    td_strided copy = side->face;
    int64_t bytes = side->stride * (int64_t)copy.width;
    copy.to = (char *)copy.to + to * bytes;
    copy.from = (const char *)copy.from + from * bytes;
    copy.axes[side->axis] = (td_strided_axis){length, side->stride, step * side->stride};
    copy.axes[copy.rank - 1] = (td_strided_axis){times, length * side->stride, 0};
    return td_strided_copy(side->context, &copy);
}

static bool write_margin(const pad_plan *plan, margin side, int64_t length) {
    if (plan->mode == CONSTANT) {
        side.face.from = plan->constant;
        for (int i = 0; i < side.face.rank; i++) {
            side.face.axes[i].from_stride = 0;
        }
    }
    int64_t kept = plan->axes[side.axis].kept;
    if (plan->mode == CONSTANT || plan->mode == EDGE || kept == 1) {
        return repeat_run(&side, 1, 0, 0, length, 1);
    }
    // After one mirror image, a reflection repeats as a wrap does.
    int64_t mirrored = plan->mode == REFLECT ? TD_MIN(length, kept - 1) : 0;
    int64_t period = plan->mode == REFLECT ? 2 * (kept - 1) : kept;
    int64_t next = mirrored + 1, times = (length - mirrored) / period, rest = (length - mirrored) % period;
    return repeat_run(&side, 1, -1, -1, mirrored, 1) &&
           repeat_run(&side, next, next - period, 1, period, times) &&
           repeat_run(&side, next + times * period, next - period, 1, rest, 1);
}

// `written` is the copy that put the kept elements in place.
static bool write_margins(td_context *context, const pad_plan *plan, td_strided written) {
    int rank = written.rank++;
    for (int axis = 0; axis < rank; axis++) {
        written.axes[axis].from_stride = written.axes[axis].to_stride;
    }
    for (int axis = rank - 1; axis >= 0; axis--) {
        padded_axis along = plan->axes[axis];
        int64_t stride = written.axes[axis].to_stride, bytes = stride * (int64_t)written.width;
        margin start = {context, written, axis, -stride}, end = {context, written, axis, stride};
        start.face.from = start.face.to;
        end.face.from = end.face.to = (char *)written.to + (along.kept - 1) * bytes;
        if (!write_margin(plan, start, along.before) ||
            !write_margin(plan, end, plan->shape[axis] - along.before - along.kept)) {
            return false;
        }
        written.to = (char *)written.to - along.before * bytes;
        written.axes[axis].size = plan->shape[axis];
    }
    return true;
}

static bool write_padded(td_context *context, const pad_plan *plan, const td_tensor *x, td_tensor *y) {
    td_strided copy = {.width = td_dtype_size(x->dtype), .to = y->data, .from = x->data, .rank = x->rank};
    int64_t from_strides[TD_MAX_RANK], to_strides[TD_MAX_RANK];
    td_row_major_strides(x->rank, x->shape, from_strides);
    td_row_major_strides(x->rank, y->shape, to_strides);
    for (int axis = 0; axis < copy.rank; axis++) {
        padded_axis along = plan->axes[axis];
        copy.axes[axis] = (td_strided_axis){along.kept, to_strides[axis], from_strides[axis]};
        copy.to = (char *)copy.to + along.before * to_strides[axis] * (int64_t)copy.width;
        copy.from = (const char *)copy.from + along.skipped * from_strides[axis] * (int64_t)copy.width;
    }
    return td_strided_copy(context, &copy) && write_margins(context, plan, copy);
}

// Where nothing of x is kept along `axis`.
static bool write_constant(td_context *context, const pad_plan *plan, const td_tensor *x, int axis,
                           td_tensor *y) {
    if (plan->mode != CONSTANT) {
        return td_invalid(context,
                          "mode %s has nothing to repeat, since no element of axis %d of x %s is kept; "
                          "use mode constant",
                          MODES[plan->mode], axis, td_tensor_shape_text(x).text);
    }
    td_strided fill = {td_dtype_size(y->dtype), y->data, plan->constant, 1, {{(int64_t)y->count, 1, 0}}};
    return td_strided_copy(context, &fill);
}

static bool run(td_context *context, const td_argument *arguments, td_tensor *results) {
    static const uint64_t zero = 0;
    const td_tensor *x = &arguments[X].tensor;
    const td_argument *fill = &arguments[CONSTANT_VALUE];
    td_tensor *y = &results[0];
    if (fill->present && fill->tensor.count != 1) {
        return td_invalid(context, "constant_value has shape %s but must be one number",
                          td_tensor_shape_text(&fill->tensor).text);
    }
    pad_plan plan = {.mode = (pad_mode)arguments[MODE].integer,
                     .constant = fill->present ? fill->tensor.data : &zero};
    if (!read_pads(context, arguments, &plan) || !td_tensor_new(context, x->dtype, x->rank, plan.shape, y)) {
        return false;
    }
    if (y->count == 0) {
        return true;
    }
    for (int axis = 0; axis < x->rank; axis++) {
        if (plan.axes[axis].kept == 0) {
            return write_constant(context, &plan, x, axis, y);
        }
    }
    return write_padded(context, &plan, x, y);
}

const td_op td_op_pad = {
    .name = "pad",
    .summary = "Adds margins to the axes, or crops them.",
    .parameters =
        (const td_parameter[]){
            [X] = {.name = "x", .kind = TD_TENSOR, .typing = TD_SHARED_DTYPE, .summary = "Any tensor."},
            [PADS] = {.name = "pads",
                      .kind = TD_LIST,
                      .summary = "How much to add at the start of each axis, then at the end of each. A "
                                 "negative number crops."},
            [CONSTANT_VALUE] = {.name = "constant_value",
                                .kind = TD_TENSOR,
                                .typing = TD_FOLLOWS_DTYPE,
                                .fallback = "0",
                                .summary = "The number for mode constant. The dtype of x must hold it."},
            [AXES] = {.name = "axes",
                      .kind = TD_LIST,
                      .optional = true,
                      .summary = "The axes that pads refers to. Without it, all of them."},
            [MODE] = {.name = "mode",
                      .kind = TD_WORD,
                      .fallback = "\"constant\"",
                      .words = MODES,
                      .summary = "What fills a margin: constant_value, the mirror image around the outermost "
                                 "element, that element, or the elements at the other end."},
            {0},
        },
    .results = (const td_result[]){{"y", "Each axis is longer by the sum of its two pads."}, {0}},
    .example_request = "{\"x\":[[1,2],[3,4]],\"pads\":[0,1,1,0]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[3,3],\"data\":[[0,1,2],[0,3,4],[0,0,0]]}}",
    .run = run,
};
