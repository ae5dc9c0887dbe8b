#include "ops/core/descriptor.h"
#include "ops/search/groups.h"
#include "ops/search/ordering.h"

enum { X, AXIS, DESCENDING };
enum { VALUES, INDICES };

// Replaces each string by its rank among the distinct ones, which sorts as the string does.
static bool rank_strings(td_context *context, td_tensor *x) {
    td_tensor flat = *x;
    flat.rank = 1;
    flat.shape[0] = (int64_t)x->count;
    td_groups groups;
    td_tensor ranks;
    if (!td_groups_find(context, &flat, 0, &groups) || !td_groups_label(context, &groups, NULL, &ranks)) {
        return false;
    }
    x->dtype = ranks.dtype;
    x->data = ranks.data;
    x->buffer = ranks.buffer;
    return true;
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    bool descending = node->arguments[DESCENDING].integer;
    ranking order = {.smallest_is_best = !descending, .nan_is_best = descending};
    td_tensor numbers = *x;
    slices all;
    return (x->dtype != TD_STRING || rank_strings(context, &numbers)) &&
           slices_of(context, &numbers, node->arguments[AXIS].integer, order, &all) &&
           td_tensor_new(context, TD_INT64, x->rank, x->shape, &results[INDICES]) &&
           (x->count == 0 || slices_order(context, &all, &results[INDICES])) &&
           slices_take(context, x, all.axis, &results[INDICES], &results[VALUES]);
}

const td_op td_op_sort = {
    .name = "sort",
    .summary = "Sorts along an axis. Equal elements keep their order, and NaN is the largest value.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "The tensor to sort.", .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER("axis", TD_INTEGER, "The axis to sort along.", .fallback = "-1"),
        TD_PARAMETER("descending", TD_BOOLEAN, "Whether the largest comes first.", .fallback = "false")),
    .results = TD_RESULTS(
        TD_RESULT("values", "The sorted elements, in the shape of x."),
        TD_RESULT("indices", "Their int64 indices along the axis of x.", .dtypes = TD_SET(TD_INT64))),
    .flags = TD_MOVES,
    .example_request = "{\"x\":[3,9,1,3]}",
    .example_reply = "{\"values\":{\"dtype\":\"int64\",\"shape\":[4],\"data\":[1,3,3,9]},"
                     "\"indices\":{\"dtype\":\"int64\",\"shape\":[4],\"data\":[2,0,3,1]}}",
    .run = run,
};
