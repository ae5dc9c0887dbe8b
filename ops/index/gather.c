#include "ops/core/axes.h"
#include "ops/core/descriptor.h"
#include "ops/index/lookup.h"

enum { X, INDICES, AXIS };

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    int axis;
    td_lookup lookup;
    return td_axis_resolve(context, "axis", node->arguments[AXIS].integer, x->rank, &axis) &&
           td_lookup_along(context, x, &node->arguments[INDICES].tensor, axis, &lookup) &&
           td_lookup_take(context, &lookup, results);
}

const td_op td_op_gather = {
    .name = "gather",
    .summary = "The slices at the given indices of one axis, as NumPy's take.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "A tensor of rank 1 or more.", .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER("indices", TD_TENSOR, "Indices in any shape. A negative one counts from the end.",
                     .dtypes = TD_INTEGERS),
        TD_PARAMETER("axis", TD_INTEGER, "The axis to index.", .fallback = "0")),
    .results = TD_Y("The shape of x, with that of indices in place of the axis."),
    .flags = TD_MOVES | TD_READS_IN_PLACE,
    .example_request = "{\"x\":[[1,2],[3,4],[5,6]],\"indices\":[-1,0]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,2],\"data\":[[5,6],[1,2]]}}",
    .run = run,
};
