#include "ops/core/descriptor.h"
#include "ops/index/lookup.h"

enum { X, INDICES, AXIS };

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_argument *arguments = node->arguments;
    td_lookup lookup;
    return td_lookup_elements(context, &arguments[X].tensor, &arguments[INDICES].tensor,
                              arguments[AXIS].integer, &lookup) &&
           td_lookup_take(context, &lookup, y);
}

const td_op td_op_gather_elements = {
    .name = "gather_elements",
    .summary = "One element for each index along one axis, as PyTorch's gather and NumPy's take_along_axis.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "Any tensor.", .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER("indices", TD_TENSOR,
                     "Of the rank of x, and no longer on the other axes. A negative one counts from the end.",
                     .dtypes = TD_INTEGERS),
        TD_PARAMETER("axis", TD_INTEGER, "The axis to index.", .fallback = "0")),
    .results = TD_Y("The dtype of x and the shape of indices."),
    .flags = TD_MOVES,
    .example_request = "{\"x\":[[1,2,3],[4,5,6]],\"indices\":[[2,0],[1,1]],\"axis\":1}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,2],\"data\":[[3,1],[5,5]]}}",
    .run = run,
};
