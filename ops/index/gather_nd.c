#include "ops/core/descriptor.h"
#include "ops/index/lookup.h"

enum { X, INDICES, BATCH_DIMS };

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    const td_tensor *indices = &node->arguments[INDICES].tensor;
    td_lookup lookup;
    if (!td_lookup_tuples(context, x, indices, node->arguments[BATCH_DIMS].integer, &lookup)) {
        return false;
    }
    // A caller who means no points by [] would otherwise get all of x. An x of rank 0 is exempt, because
    // argwhere gives it rows without coordinates.
    if (lookup.tuples.length == 0 && x->rank > 0) {
        return td_invalid(context,
                          "`indices` %s has no coordinates in its last axis; for no points give shape [0,%d]",
                          td_tensor_shape_text(indices).text, x->rank);
    }
    return td_lookup_take(context, &lookup, results);
}

const td_op td_op_gather_nd = {
    .name = "gather_nd",
    .summary = "The elements or slices at the given coordinates, such as those that argwhere finds.",
    .parameters =
        TD_PARAMETERS(TD_PARAMETER("x", TD_TENSOR, "Any tensor.", .dtypes = TD_ALL_DTYPES),
                      TD_PARAMETER("indices", TD_TENSOR,
                                   "Its last axis holds coordinates on the first axes of x after the batch. "
                                   "A negative one counts from the end.",
                                   .dtypes = TD_INTEGERS),
                      TD_PARAMETER("batch_dims", TD_INTEGER,
                                   "The number of leading axes that x and indices share.", .fallback = "0")),
    .results = TD_Y("The shape of indices without its last axis, then that of a slice."),
    .flags = TD_MOVES,
    .example_request = "{\"x\":[[1,2],[3,4]],\"indices\":[[1,0],[0,-1]]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[3,2]}}",
    .run = run,
};
