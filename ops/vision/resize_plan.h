// What the arguments of `resize` say about each axis: its new length, and where its elements come from.
#ifndef OPS_VISION_RESIZE_PLAN_H
#define OPS_VISION_RESIZE_PLAN_H

#include "tensord/op.h"

// The op's parameters, in their order.
enum {
    RESIZE_X,
    RESIZE_ROI,
    RESIZE_SCALES,
    RESIZE_SIZES,
    RESIZE_MODE,
    RESIZE_TRANSFORMATION,
    RESIZE_NEAREST_MODE,
    RESIZE_ANTIALIAS,
    RESIZE_AXES,
    RESIZE_POLICY,
    RESIZE_CUBIC_COEFF_A,
    RESIZE_EXCLUDE_OUTSIDE,
    RESIZE_EXTRAPOLATION_VALUE,
};

typedef enum { RESIZE_NEAREST, RESIZE_LINEAR, RESIZE_CUBIC } resize_mode;
typedef enum { RESIZE_PREFER_FLOOR, RESIZE_PREFER_CEIL, RESIZE_FLOOR, RESIZE_CEIL } resize_rounding;
typedef enum { RESIZE_STRETCH, RESIZE_NOT_LARGER, RESIZE_NOT_SMALLER } resize_policy;
typedef enum {
    RESIZE_HALF_PIXEL,
    RESIZE_HALF_PIXEL_SYMMETRIC,
    RESIZE_PYTORCH_HALF_PIXEL,
    RESIZE_ALIGN_CORNERS,
    RESIZE_ASYMMETRIC,
    RESIZE_CROP,
    // Only opsets 11 and 12 have it, and graphs from TensorFlow use it.
    RESIZE_TF_HALF_PIXEL,
} resize_transformation;

typedef struct {
    int64_t old_length, new_length;
    // The scale is over / under. As two numbers it keeps a ratio of sizes exact, and so the ties of nearest.
    double over, under;
    // The part of the axis that is resized, from 0 to 1.
    double start, end;
    // The results that lie within `x`. The others get the extrapolation value.
    int64_t first_inside, inside;
} resize_axis;

typedef struct {
    resize_mode mode;
    resize_transformation transformation;
    resize_rounding rounding;
    bool has_scales, antialias, excludes_outside;
    double cubic_coeff_a;
    int rank;
    resize_axis axes[TD_MAX_RANK];
} resize_plan;

TD_CHECKED bool td_resize_plan(td_context *context, const td_argument *arguments, resize_plan *plan);

static inline bool td_resize_changes(const resize_axis *axis) {
    return axis->new_length != axis->old_length || axis->over != axis->under || axis->start != 0 ||
           axis->end != 1;
}

// The coordinate in `x` of the result's element `index`.
double td_resize_source(const resize_plan *plan, const resize_axis *axis, int64_t index);

#endif
