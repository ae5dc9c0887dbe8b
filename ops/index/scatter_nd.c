#include "ops/index/scatter.h"

enum { X, INDICES, UPDATES, REDUCTION };

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_argument *arguments = node->arguments;
    const td_tensor *x = &arguments[X].tensor;
    td_lookup lookup;
    return td_lookup_tuples(context, x, &arguments[INDICES].tensor, 0, &lookup) &&
           td_scatter(context, x, &lookup, &arguments[UPDATES].tensor, arguments[REDUCTION].integer, y);
}

const td_op td_op_scatter_nd = {
    .name = "scatter_nd",
    .summary = "A copy of x with updates applied at the given coordinates, one after another.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "Any tensor.", .typing = TD_SHARED_DTYPE, .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER(
            "indices", TD_TENSOR,
            "Its last axis holds coordinates on the first axes of x. A negative one counts from the end.",
            .dtypes = TD_INTEGERS),
        TD_PARAMETER("updates", TD_TENSOR,
                     "The shape of indices without its last axis, then that of a slice of x.",
                     .typing = TD_SHARED_DTYPE, .dtypes = TD_ALL_DTYPES),
        SCATTER_REDUCTION),
    .results = TD_Y("The dtype and shape of x."),
    .flags = TD_MOVES,
    .example_request =
        "{\"x\":[1,2,3],\"indices\":[[0],[2],[0]],\"updates\":[10,20,30],\"reduction\":\"add\"}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[3],\"data\":[41,2,23]}}",
    .run = run,
};
