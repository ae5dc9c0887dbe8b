#include "ops/core/axes.h"
#include "ops/core/descriptor.h"
#include "ops/index/lookup.h"
#include "ops/index/nonzero.h"
#include "ops/kernels/move.h"

#include <string.h>

enum { X, CONDITION, AXIS };

#define SCAN_BYTES ((size_t)1 << 20)

static bool check_shape(td_context *context, const td_tensor *x, const td_tensor *condition, bool has_axis) {
    bool is_mask = condition->rank == x->rank &&
                   memcmp(condition->shape, x->shape, (size_t)x->rank * sizeof *x->shape) == 0;
    return condition->rank == 1 || (is_mask && !has_axis) ||
           td_invalid(
               context,
               "`condition` has shape %s but must have rank 1 or, without `axis`, the shape of `x`, %s",
               td_tensor_shape_text(condition).text, td_tensor_shape_text(x).text);
}

static bool check_excess(td_context *context, const td_tensor *condition, size_t length) {
    const char *flags = condition->data;
    for (size_t at = length; at < condition->count; at += SCAN_BYTES) {
        const char *set = memchr(flags + at, 1, TD_MIN(SCAN_BYTES, condition->count - at));
        if (set) {
            return td_invalid(context, "`condition`[%td] is true, but `x` has only %zu to choose from",
                              set - flags, length);
        }
        if (!td_keep_going(context)) {
            return false;
        }
    }
    return true;
}

static bool flatten(td_context *context, td_tensor *tensor) {
    return td_tensor_describe(context, tensor->dtype, 1, (const int64_t[]){(int64_t)tensor->count}, tensor);
}

static bool choose(td_context *context, const td_tensor *x, const td_tensor *condition, int axis,
                   td_tensor *y) {
    td_around around = td_around_axis(x, axis);
    td_nonzero found;
    if (!check_excess(context, condition, around.length) || !td_nonzero_find(context, condition, &found)) {
        return false;
    }
    size_t row_bytes = around.inner * td_dtype_size(x->dtype);
    if (x->count > 0 && around.outer == 1 && td_is_width(row_bytes)) {
        td_tensor kept = *x;
        kept.shape[axis] = (int64_t)found.count;
        return td_tensor_new(context, x->dtype, x->rank, kept.shape, y) &&
               td_nonzero_select(context, &found, x->data, row_bytes, y->data);
    }
    td_tensor indices;
    td_lookup lookup;
    td_dtype index_dtype = condition->count <= INT32_MAX ? TD_INT32 : TD_INT64;
    return td_nonzero_coordinates(context, &found, condition, index_dtype, &indices) &&
           flatten(context, &indices) && td_lookup_along(context, x, &indices, axis, &lookup) &&
           td_lookup_take(context, &lookup, y);
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    td_tensor x = node->arguments[X].tensor;
    td_tensor condition = node->arguments[CONDITION].tensor;
    bool has_axis = node->arguments[AXIS].present;
    int axis = 0;
    return check_shape(context, &x, &condition, has_axis) && flatten(context, &condition) &&
           (has_axis ? td_axis_resolve(context, "axis", node->arguments[AXIS].integer, x.rank, &axis)
                     : flatten(context, &x)) &&
           choose(context, &x, &condition, axis, results);
}

const td_op td_op_compress = {
    .name = "compress",
    .summary = "The slices of an axis, or the elements, where a condition is true.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "Any tensor.", .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER(
            "condition", TD_TENSOR,
            "A flag for each slice; those past its end are dropped. Without axis it may have the shape of x.",
            .dtypes = TD_SET(TD_BOOL), .is_list = true),
        TD_PARAMETER("axis", TD_INTEGER, "The axis to choose along. Without it, x is flattened.",
                     .optional = true)),
    .results = TD_Y("The chosen slices, in order."),
    .flags = TD_MOVES,
    .example_request = "{\"x\":[[1,2],[3,4],[5,6]],\"condition\":[false,true,true],\"axis\":0}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,2],\"data\":[[3,4],[5,6]]}}",
    .run = run,
};
