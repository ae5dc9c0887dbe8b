#include "ops/index/scatter.h"

enum { X, INDICES, UPDATES, AXIS, REDUCTION };

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_argument *arguments = node->arguments;
    const td_tensor *x = &arguments[X].tensor;
    td_lookup lookup;
    return td_lookup_elements(context, x, &arguments[INDICES].tensor, arguments[AXIS].integer, &lookup) &&
           td_scatter(context, x, &lookup, &arguments[UPDATES].tensor, arguments[REDUCTION].integer, y);
}

const td_op td_op_scatter_elements = {
    .name = "scatter_elements",
    .summary = "A copy of x in which each update goes to its index along one axis, as PyTorch's scatter.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "Any tensor.", .typing = TD_SHARED_DTYPE, .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER("indices", TD_TENSOR,
                     "Of the rank of x, and no longer on the other axes. A negative one counts from the end.",
                     .dtypes = TD_INTEGERS),
        TD_PARAMETER("updates", TD_TENSOR, "One for each index, in the same shape.",
                     .typing = TD_SHARED_DTYPE, .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER("axis", TD_INTEGER, "The axis to index.", .fallback = "0"), SCATTER_REDUCTION),
    .results = TD_Y("The dtype and shape of x."),
    .flags = TD_MOVES,
    .example_request = "{\"x\":[[1,2,3],[4,5,6]],\"indices\":[[2],[0]],\"updates\":[[8],[9]],\"axis\":1}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,3],\"data\":[[1,2,8],[9,5,6]]}}",
    .run = run,
};
