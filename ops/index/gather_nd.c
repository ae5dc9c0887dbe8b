#include "ops/index/lookup.h"
#include "tensord/op.h"

enum { X, INDICES, BATCH_DIMS };

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    const td_tensor *indices = &node->arguments[INDICES].tensor;
    td_lookup lookup;
    if (!td_lookup_tuples(context, x, indices, node->arguments[BATCH_DIMS].integer, &lookup)) {
        return false;
    }
    // Otherwise [], meant as no points, would give all of x. Rank 0 takes what argwhere gives for it.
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
        (const td_parameter[]){
            [X] = {.name = "x", .kind = TD_TENSOR, .dtypes = TD_ALL_DTYPES, .summary = "Any tensor."},
            [INDICES] = {.name = "indices",
                         .kind = TD_TENSOR,
                         .dtypes = TD_INTEGERS,
                         .summary = "Its last axis holds coordinates on the first axes of x after the batch. "
                                    "A negative one counts from the end."},
            [BATCH_DIMS] = {.name = "batch_dims",
                            .kind = TD_INTEGER,
                            .fallback = "0",
                            .summary = "The number of leading axes that x and indices share."},
            {0},
        },
    .results =
        (const td_result[]){
            {.name = "y", .summary = "The shape of indices without its last axis, then that of a slice."},
            {0}},
    .flags = TD_MOVES,
    .example_request = "{\"x\":[[1,2],[3,4]],\"indices\":[[1,0],[0,-1]]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[3,2]}}",
    .run = run,
};
