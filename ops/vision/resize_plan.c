#include "ops/vision/resize_plan.h"

#include "ops/core/axes.h"

#include <inttypes.h>
#include <math.h>

// ONNX stores scales as float32, so 0.7 arrives a little short, and 10 of it would floor to 6. Rounding what
// is computed from such a scale to float32 as well gives the 7 that was meant. Large numbers are left alone,
// as float32 would take too much of their fraction.
static double as_precise_as(double scale, double value) {
    return fabs(value) < 0x1p16 && scale < 0x1p16 && scale == (float)scale ? (float)value : value;
}

static double divided_by_scale(const resize_plan *plan, const resize_axis *axis, double place) {
    double quotient = place * axis->under / axis->over;
    return plan->has_scales && plan->mode == RESIZE_NEAREST ? as_precise_as(axis->over, quotient) : quotient;
}

double td_resize_source(const resize_plan *plan, const resize_axis *axis, int64_t index) {
    double place = (double)index, last = (double)axis->old_length - 1, length = (double)axis->new_length;
    double unrounded_length = (double)axis->old_length * axis->over / axis->under;
    double centred = divided_by_scale(plan, axis, place + 0.5) - 0.5;
    switch (plan->transformation) {
    case RESIZE_HALF_PIXEL_SYMMETRIC:
        return (double)axis->old_length / 2 * (1 - length / unrounded_length) + centred;
    case RESIZE_PYTORCH_HALF_PIXEL:
        return length > 1 ? centred : 0;
    case RESIZE_ALIGN_CORNERS:
        return length > 1 ? place * last / ((plan->has_scales ? unrounded_length : length) - 1) : 0;
    case RESIZE_ASYMMETRIC:
        return divided_by_scale(plan, axis, place);
    case RESIZE_TF_HALF_PIXEL:
        return divided_by_scale(plan, axis, place + 0.5);
    case RESIZE_CROP:
        return length > 1 ? axis->start * last + place * (axis->end - axis->start) * last / (length - 1)
                          : (axis->start + axis->end) / 2 * last;
    default:
        return centred;
    }
}

static bool check_length(td_context *context, const char *name, const td_argument *list, int wanted) {
    return list->length == wanted ||
           td_invalid(context, "`%s` has %d entries but needs %d; `axes` can name the axes that it is for",
                      name, list->length, wanted);
}

static bool read_roi(td_context *context, const td_argument *roi, const td_axes *axes, resize_plan *plan) {
    if (plan->transformation != RESIZE_CROP || roi->length == 0) {
        return true;
    }
    if (!check_length(context, "roi", roi, 2 * axes->count)) {
        return false;
    }
    for (int i = 0; i < roi->length; i++) {
        if (!(fabs(roi->reals[i]) < 0x1p128)) {
            return td_invalid(context, "`roi`[%d] is %g but must be a finite float32", i, roi->reals[i]);
        }
        resize_axis *axis = &plan->axes[axes->items[i % axes->count]];
        *(i < axes->count ? &axis->start : &axis->end) = roi->reals[i];
    }
    return true;
}

static bool set_length(td_context *context, const char *name, double length, resize_axis *axis) {
    if (!(length < 0x1p63)) {
        return td_fail(context, TD_TOO_LARGE,
                       "`%s` gives an axis %g elements, which is beyond any max_memory", name, length);
    }
    axis->new_length = (int64_t)length;
    return true;
}

static bool apply_scales(td_context *context, const double *scales, const td_axes *axes, resize_plan *plan) {
    for (int i = 0; i < axes->count; i++) {
        resize_axis *axis = &plan->axes[axes->items[i]];
        if (!(scales[i] > 0 && isfinite(scales[i]))) {
            return td_invalid(context, "`scales`[%d] is %g but must be finite and above 0", i, scales[i]);
        }
        axis->over = scales[i] * fabs(axis->end - axis->start);
        double length = as_precise_as(scales[i], (double)axis->old_length * axis->over);
        if (!set_length(context, "scales", length, axis)) {
            return false;
        }
    }
    return true;
}

static bool apply_sizes(td_context *context, const int64_t *sizes, const td_axes *axes, resize_plan *plan) {
    for (int i = 0; i < axes->count; i++) {
        resize_axis *axis = &plan->axes[axes->items[i]];
        if (sizes[i] < 0) {
            return td_invalid(context, "`sizes`[%d] is %" PRId64 " but must not be negative", i, sizes[i]);
        }
        axis->new_length = sizes[i];
        axis->over = (double)sizes[i];
        axis->under = (double)axis->old_length;
    }
    return true;
}

// Gives all of `axes` the least or the greatest of their scales. An empty axis has no scale.
static bool keep_aspect_ratio(td_context *context, resize_policy policy, const td_axes *axes,
                              resize_plan *plan) {
    double over = 0, under = 0;
    for (int i = 0; i < axes->count; i++) {
        const resize_axis *axis = &plan->axes[axes->items[i]];
        bool is_less = axis->over * under < over * axis->under;
        if (axis->under > 0 && (under == 0 || is_less == (policy == RESIZE_NOT_LARGER))) {
            over = axis->over;
            under = axis->under;
        }
    }
    for (int i = 0; i < axes->count; i++) {
        resize_axis *axis = &plan->axes[axes->items[i]];
        axis->over = over;
        axis->under = under;
        if (!set_length(context, "sizes", under ? (double)axis->old_length * over / under + 0.5 : 0, axis)) {
            return false;
        }
    }
    return true;
}

// Exporters write an empty tensor for the one of `scales` and `sizes` that they leave out.
static bool read_lengths(td_context *context, const td_argument *arguments, const td_axes *axes,
                         resize_plan *plan) {
    const td_argument *scales = &arguments[RESIZE_SCALES], *sizes = &arguments[RESIZE_SIZES];
    resize_policy policy = (resize_policy)arguments[RESIZE_POLICY].integer;
    if (scales->length > 0 && sizes->length > 0) {
        return td_invalid(context, "give `scales` or `sizes`, not both");
    }
    if (scales->length == 0 && sizes->length == 0 && axes->count > 0) {
        return td_invalid(context, "`scales` or `sizes` is needed");
    }
    if (plan->has_scales) {
        return check_length(context, "scales", scales, axes->count) &&
               apply_scales(context, scales->reals, axes, plan);
    }
    return check_length(context, "sizes", sizes, axes->count) &&
           apply_sizes(context, sizes->list, axes, plan) &&
           (policy == RESIZE_STRETCH || keep_aspect_ratio(context, policy, axes, plan));
}

// The number of results before the coordinates, which only rise or only fall, enter `x` or leave it.
static int64_t count_before(const resize_plan *plan, const resize_axis *axis, bool entering) {
    bool rises = axis->end >= axis->start;
    int64_t low = 0, high = axis->new_length;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        double source = td_resize_source(plan, axis, middle);
        bool is_outside = entering == rises ? source < 0 : source > (double)axis->old_length - 1;
        if (is_outside == entering) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void find_inside(const resize_plan *plan, resize_axis *axis) {
    axis->inside = axis->new_length;
    if (axis->start != 0 || axis->end != 1) {
        axis->first_inside = count_before(plan, axis, true);
        axis->inside = count_before(plan, axis, false) - axis->first_inside;
    }
}

bool td_resize_plan(td_context *context, const td_argument *arguments, resize_plan *plan) {
    const td_tensor *x = &arguments[RESIZE_X].tensor;
    *plan = (resize_plan){.mode = (resize_mode)arguments[RESIZE_MODE].integer,
                          .transformation = (resize_transformation)arguments[RESIZE_TRANSFORMATION].integer,
                          .rounding = (resize_rounding)arguments[RESIZE_NEAREST_MODE].integer,
                          .has_scales = arguments[RESIZE_SCALES].length > 0,
                          .antialias = arguments[RESIZE_ANTIALIAS].integer,
                          .excludes_outside = arguments[RESIZE_EXCLUDE_OUTSIDE].integer,
                          .cubic_coeff_a = arguments[RESIZE_CUBIC_COEFF_A].real,
                          .rank = x->rank};
    td_axes axes;
    if (!td_axes_resolve(context, "axes", &arguments[RESIZE_AXES], x->rank, &axes)) {
        return false;
    }
    for (int axis = 0; axis < x->rank; axis++) {
        plan->axes[axis] = (resize_axis){x->shape[axis], x->shape[axis], .over = 1, .under = 1, .end = 1};
        if (!arguments[RESIZE_AXES].present) {
            axes.items[axes.count++] = axis;
        }
    }
    if (!read_roi(context, &arguments[RESIZE_ROI], &axes, plan) ||
        !read_lengths(context, arguments, &axes, plan)) {
        return false;
    }
    for (int axis = 0; axis < x->rank; axis++) {
        find_inside(plan, &plan->axes[axis]);
    }
    return true;
}
