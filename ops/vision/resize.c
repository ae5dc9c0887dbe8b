#include "ops/core/axes.h"
#include "ops/core/descriptor.h"
#include "ops/index/lookup.h"
#include "ops/layout/fill.h"
#include "ops/layout/margins.h"
#include "ops/vision/resize_rows.h"
#include "ops/vision/working.h"

// Fewer elements than this after an axis are too short for a row, and are treated as the channels of pixels.
#define SHORTEST_ROW 16

static const char *const MODES[] = {"nearest", "linear", "cubic", NULL};
static const char *const TRANSFORMATIONS[] = {
    "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",   "align_corners",
    "asymmetric", "tf_crop_and_resize",   "tf_half_pixel_for_nn", NULL};
static const char *const ROUNDINGS[] = {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil", NULL};
static const char *const POLICIES[] = {"stretch", "not_larger", "not_smaller", NULL};

static bool pick_axis(td_context *context, const resize_plan *plan, int axis, const td_tensor *x,
                      td_tensor *y) {
    td_tensor indices;
    td_lookup lookup;
    return td_resize_indices(context, plan, axis, &indices) &&
           td_lookup_along(context, x, &indices, axis, &lookup) && td_lookup_take(context, &lookup, y);
}

// Resizes the axes from `first` to `last`, which are one axis or two neighbours.
static bool interpolate_axes(td_context *context, const resize_plan *plan, int first, int last,
                             const td_tensor *x, td_tensor *y) {
    td_tensor shaped = *x;
    shaped.shape[first] = plan->axes[first].inside;
    shaped.shape[last] = plan->axes[last].inside;
    if (!td_tensor_new(context, x->dtype, x->rank, shaped.shape, y)) {
        return false;
    }
    td_around around = td_around_axis(x, last);
    resize_pass pass = {context, x->dtype, around.length, around.inner, .columns.count = around.inner};
    if (around.inner >= SHORTEST_ROW) {
        return td_resize_weights(context, plan, last, 1, x->dtype, &pass.rows) &&
               td_resize_planes(context, &pass, x, y);
    }
    pass.width = around.length * around.inner;
    pass.height = pass.rows.count = first < last ? (size_t)x->shape[first] : around.outer;
    return (first == last || td_resize_weights(context, plan, first, 1, x->dtype, &pass.rows)) &&
           td_resize_weights(context, plan, last, around.inner, x->dtype, &pass.columns) &&
           td_resize_planes(context, &pass, x, y);
}

static bool shrinks(const resize_axis *axis) {
    return axis->inside < axis->old_length;
}

// Shrinking axes go first, so that no step's result is larger than both `x` and `y`. The costly steps along
// the last axes come where the tensor is smallest.
static int next_axis(const resize_plan *plan, const bool *pending) {
    int next = -1;
    for (int axis = 0; axis < plan->rank; axis++) {
        if (pending[axis] && shrinks(&plan->axes[axis])) {
            return axis;
        }
        next = pending[axis] ? axis : next;
    }
    return next;
}

// Whether `axis` and the one after it can be resized in one pass, as the rows and the columns of planes.
static bool starts_plane(const resize_plan *plan, const bool *pending, const td_tensor *x, int axis) {
    if (axis < 0 || axis + 1 >= plan->rank || !pending[axis] || !pending[axis + 1]) {
        return false;
    }
    const resize_axis *rows = &plan->axes[axis];
    bool has_long_filter = plan->antialias && rows->over < rows->under;
    return plan->mode != RESIZE_NEAREST && !has_long_filter &&
           td_around_axis(x, axis + 1).inner < SHORTEST_ROW && shrinks(rows) == shrinks(rows + 1);
}

// Replaces `y` by its resized form, one axis or one plane at a time.
static bool resize_axes(td_context *context, const resize_plan *plan, td_tensor *y) {
    bool pending[TD_MAX_RANK];
    for (int axis = 0; axis < plan->rank; axis++) {
        pending[axis] = td_resize_changes(&plan->axes[axis]);
    }
    td_scope scope = td_scope_open(context);
    for (int axis = next_axis(plan, pending); axis >= 0; axis = next_axis(plan, pending)) {
        td_tensor x = *y;
        int first = starts_plane(plan, pending, &x, axis - 1) ? axis - 1 : axis;
        int last = starts_plane(plan, pending, &x, first) ? first + 1 : first;
        if (!(plan->mode == RESIZE_NEAREST ? pick_axis(context, plan, axis, &x, y)
                                           : interpolate_axes(context, plan, first, last, &x, y))) {
            return false;
        }
        pending[first] = pending[last] = false;
        td_scope_close_keeping(context, scope, y->data);
    }
    return true;
}

static bool resize_inside(td_context *context, const resize_plan *plan, const td_tensor *x, td_tensor *y) {
    td_dtype dtype = plan->mode == RESIZE_NEAREST ? x->dtype : td_working_float(x->dtype);
    return td_working_cast(context, x, dtype, y) && resize_axes(context, plan, y) &&
           td_working_cast(context, y, x->dtype, y);
}

// `y` is described, and not empty.
static bool write_result(td_context *context, const resize_plan *plan, const td_tensor *x, uint64_t outside,
                         td_tensor *y) {
    pad_plan margins = {.mode = PAD_CONSTANT, .constant = &outside};
    bool changes = false;
    for (int axis = 0; axis < x->rank; axis++) {
        const resize_axis *own = &plan->axes[axis];
        if (own->inside == 0) {
            return td_tensor_filled(context, y->dtype, y->rank, y->shape, outside, y);
        }
        margins.shape[axis] = own->new_length;
        margins.axes[axis] = (padded_axis){.kept = own->inside, .before = own->first_inside};
        changes |= td_resize_changes(own);
    }
    td_tensor inside = *x;
    if (changes && !resize_inside(context, plan, x, &inside)) {
        return false;
    }
    if (inside.count == y->count) {
        *y = inside;
        return true;
    }
    return td_tensor_new(context, y->dtype, y->rank, y->shape, y) &&
           td_write_padded(context, &margins, &inside, y);
}

static bool describe(td_context *context, const td_node *node, resize_plan *plan, uint64_t *outside,
                     td_tensor *y) {
    const td_tensor *x = &node->arguments[RESIZE_X].tensor;
    if (!td_resize_plan(context, node->arguments, plan) ||
        !td_fill_read(context, &node->arguments[RESIZE_EXTRAPOLATION_VALUE], outside)) {
        return false;
    }
    if (plan->mode != RESIZE_NEAREST && x->dtype == TD_STRING) {
        return td_invalid(context, "`x` is string, which only `mode` nearest takes");
    }
    for (int axis = 0; axis < x->rank; axis++) {
        y->shape[axis] = plan->axes[axis].new_length;
    }
    return td_tensor_describe(context, x->dtype, x->rank, y->shape, y);
}

bool td_resize_as_one_pass(td_context *context, const td_node *node, resize_pass *pass, td_tensor *y) {
    const td_tensor *x = &node->arguments[RESIZE_X].tensor;
    resize_plan plan;
    uint64_t outside;
    if (x->rank < 2 || x->count == 0 || x->dtype != td_working_float(x->dtype) ||
        !describe(context, node, &plan, &outside, y) || y->count == 0) {
        return false;
    }
    int rows = x->rank - 2;
    bool pending[TD_MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++) {
        pending[axis] = td_resize_changes(&plan.axes[axis]);
        if ((pending[axis] && axis < rows) || plan.axes[axis].inside != plan.axes[axis].new_length) {
            return false;
        }
    }
    *pass = (resize_pass){context, x->dtype, (size_t)x->shape[rows], .width = (size_t)x->shape[rows + 1]};
    return starts_plane(&plan, pending, x, rows) &&
           td_resize_weights(context, &plan, rows, 1, x->dtype, &pass->rows) &&
           td_resize_weights(context, &plan, rows + 1, 1, x->dtype, &pass->columns);
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_tensor *x = &node->arguments[RESIZE_X].tensor;
    resize_plan plan;
    uint64_t outside;
    if (!describe(context, node, &plan, &outside, y)) {
        return false;
    }
    if (y->count == 0) {
        return td_tensor_new(context, y->dtype, y->rank, y->shape, y);
    }
    if (x->count == 0) {
        return td_invalid(context, "`x` %s is empty, so it cannot fill the shape %s that `sizes` gives",
                          td_tensor_shape_text(x).text, td_tensor_shape_text(y).text);
    }
    return write_result(context, &plan, x, outside, y);
}

const td_op td_op_resize = {
    .name = "resize",
    .summary = "Resamples any axes to new lengths, as PyTorch's interpolate does for the last ones.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "Any tensor. Strings need mode nearest.", .typing = TD_SHARED_DTYPE,
                     .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER("roi", TD_REALS,
                     "For tf_crop_and_resize: the start on each axis, then the end on each, from 0 to 1.",
                     .optional = true),
        TD_PARAMETER("scales", TD_REALS, "The factor for each axis. Lengths are rounded down.",
                     .optional = true),
        TD_PARAMETER("sizes", TD_LIST, "The new length of each axis, in place of scales.", .optional = true),
        TD_PARAMETER("mode", TD_WORD, "The filter.", .fallback = "\"nearest\"", .words = MODES),
        TD_PARAMETER("coordinate_transformation_mode", TD_WORD, "Where an element of the result lies in x.",
                     .fallback = "\"half_pixel\"", .words = TRANSFORMATIONS),
        TD_PARAMETER("nearest_mode", TD_WORD, "How mode nearest rounds a coordinate.",
                     .fallback = "\"round_prefer_floor\"", .words = ROUNDINGS),
        TD_PARAMETER("antialias", TD_BOOLEAN, "Widens the linear and cubic filters on axes that shrink.",
                     .fallback = "false"),
        TD_PARAMETER("axes", TD_LIST,
                     "The axes that roi, scales and sizes refer to. Without it, all of them.",
                     .optional = true),
        TD_PARAMETER("keep_aspect_ratio_policy", TD_WORD,
                     "Whether sizes is met exactly, or is a box that the result fits or covers.",
                     .fallback = "\"stretch\"", .words = POLICIES),
        TD_PARAMETER("cubic_coeff_a", TD_REAL, "The cubic filter's slope at 1. Pillow's is -0.5.",
                     .fallback = "-0.75"),
        TD_PARAMETER("exclude_outside", TD_BOOLEAN,
                     "Drops the filter's taps beyond an edge, which otherwise repeat the edge.",
                     .fallback = "false"),
        TD_PARAMETER("extrapolation_value", TD_TENSOR,
                     "The result where roi reaches outside x. The dtype of x must hold it.",
                     .typing = TD_FOLLOWS_DTYPE, .fallback = "0")),
    .results = TD_Y("The resized tensor. Integers are rounded to the nearest."),
    .flags = TD_PREFERS_FLOAT,
    .example_request = "{\"x\":[0,4],\"sizes\":[4],\"mode\":\"linear\"}",
    .example_reply = "{\"y\":{\"dtype\":\"float64\",\"shape\":[4],\"data\":[0.0,1.0,3.0,4.0]}}",
    .run = run,
};
