#include "ops/layout/fill.h"
#include "ops/sparse/to_dense.h"

enum { DEFAULT_VALUE = SPARSE_TRIPLE };

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    sparse_triple triple;
    uint64_t fill;
    return sparse_triple_read(context, node->arguments, &triple) &&
           td_fill_read(context, &node->arguments[DEFAULT_VALUE], &fill) &&
           sparse_triple_to_dense(context, &triple, fill, y);
}

const td_op td_op_sparse_to_dense = {
    .name = "sparse_to_dense",
    .summary = "A sparse tensor as a dense one. Duplicates add up.",
    .parameters = TD_PARAMETERS(
        {SPARSE_INDICES_FIELDS}, {SPARSE_VALUES_FIELDS, .typing = TD_SHARED_DTYPE}, {SPARSE_SHAPE_FIELDS},
        {SPARSE_DEFAULT_FIELDS,
         .summary = "The number where there is no entry. The dtype of values must hold it."}),
    .results = TD_Y("The dense tensor, in the dtype of values.", .like = "values"),
    .flags = TD_MOVES,
    .example_request = "{\"indices\":[[0,1],[1,0],[0,1]],\"values\":[3,5,4],\"shape\":[2,2]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,2],\"data\":[[0,7],[5,0]]}}",
    .run = run,
};
