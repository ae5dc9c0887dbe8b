#include "ops/core/descriptor.h"
#include "ops/index/nonzero.h"

#include <inttypes.h>

enum { X, INDEX_DTYPE };

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    td_dtype dtype = (td_dtype)node->arguments[INDEX_DTYPE].integer;
    for (int axis = 0; dtype == TD_INT32 && axis < x->rank; axis++) {
        if (x->shape[axis] - 1 > INT32_MAX) {
            return td_invalid(context,
                              "axis %d of `x` has size %" PRId64
                              ", too long for int32 coordinates; pass `index_dtype`=int64",
                              axis, x->shape[axis]);
        }
    }
    td_nonzero found;
    return td_nonzero_find(context, x, &found) && td_nonzero_coordinates(context, &found, x, dtype, results);
}

const td_op td_op_argwhere = {
    .name = "argwhere",
    .summary = "The coordinates of the elements that are not zero, in row-major order.",
    .parameters =
        TD_PARAMETERS(TD_PARAMETER("x", TD_TENSOR, "Any tensor. -0.0 is zero; NaN and denormals are not."),
                      TD_PARAMETER("index_dtype", TD_DTYPE, "The dtype of the coordinates.",
                                   .dtypes = TD_SET(TD_INT32) | TD_SET(TD_INT64), .fallback = "\"int32\"")),
    .results = TD_RESULTS(
        TD_RESULT("indices", "One row for each such element: [count, rank].", .like = "index_dtype")),
    .example_request = "{\"x\":[[0,7,0],[5,0,9]]}",
    .example_reply = "{\"indices\":{\"dtype\":\"int32\",\"shape\":[3,2],\"data\":[[0,1],[1,0],[1,2]]}}",
    .run = run,
};
