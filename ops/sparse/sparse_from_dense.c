#include "ops/index/nonzero.h"
#include "ops/sparse/triple.h"

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[0].tensor;
    td_tensor *values = &results[SPARSE_VALUES];
    td_nonzero found;
    return td_nonzero_find(context, x, &found) &&
           td_nonzero_coordinates(context, &found, x, TD_INT64, &results[SPARSE_INDICES]) &&
           td_tensor_new(context, x->dtype, 1, (const int64_t[]){(int64_t)found.count}, values) &&
           td_nonzero_select(context, &found, x->data, td_dtype_size(x->dtype), values->data) &&
           td_tensor_from(context, TD_INT64, 1, (const int64_t[]){x->rank}, x->shape, &results[SPARSE_SHAPE]);
}

const td_op td_op_sparse_from_dense = {
    .name = "sparse_from_dense",
    .summary = "The elements that are not zero, as a sparse tensor in row-major order.",
    .parameters =
        TD_PARAMETERS(TD_PARAMETER("x", TD_TENSOR, "Any tensor. -0.0 is zero; NaN and denormals are not.")),
    .results = TD_RESULTS(SPARSE_RESULTS_WITH("x", ".", ".")),
    .flags = TD_MOVES,
    .example_request = "{\"x\":[[0,7],[5,0]]}",
    .example_reply = "{\"indices\":{\"dtype\":\"int64\",\"shape\":[2,2],\"data\":[[0,1],[1,0]]},"
                     "\"values\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[7,5]},"
                     "\"shape\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[2,2]}}",
    .run = run,
};
