// squeeze and unsqueeze.
#include "ops/core/axes.h"
#include "ops/core/descriptor.h"

#include <inttypes.h>

enum { X, AXES };

static bool squeeze(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    td_tensor *y = &results[0];
    td_axes axes;
    if (!td_axes_resolve(context, "axes", &node->arguments[AXES], x->rank, &axes)) {
        return false;
    }
    *y = *x;
    y->rank = 0;
    for (int axis = 0; axis < x->rank; axis++) {
        bool dropped = node->arguments[AXES].present ? td_axes_have(&axes, axis) : x->shape[axis] == 1;
        if (!dropped) {
            y->shape[y->rank++] = x->shape[axis];
        } else if (x->shape[axis] != 1) {
            return td_invalid(context,
                              "`axes` names axis %d of `x` %s, whose size is %" PRId64 " but must be 1", axis,
                              td_tensor_shape_text(x).text, x->shape[axis]);
        }
    }
    return true;
}

static bool unsqueeze(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    td_tensor *y = &results[0];
    int rank = x->rank + node->arguments[AXES].length;
    if (rank > TD_MAX_RANK) {
        return td_invalid(context, "`axes` takes `x` from rank %d to rank %d, which is above the limit of %d",
                          x->rank, rank, TD_MAX_RANK);
    }
    td_axes axes;
    if (!td_axes_resolve(context, "axes", &node->arguments[AXES], rank, &axes)) {
        return false;
    }
    *y = *x;
    y->rank = rank;
    for (int axis = 0, next = 0; axis < rank; axis++) {
        y->shape[axis] = td_axes_have(&axes, axis) ? 1 : x->shape[next++];
    }
    return true;
}

const td_op td_op_squeeze = {
    .name = "squeeze",
    .summary = "Removes axes of size 1, without a copy.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "Any tensor.", .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER("axes", TD_LIST, "The axes to remove. Without it, all of size 1.", .optional = true)),
    .results = TD_Y("The same elements, with fewer axes."),
    .flags = TD_MOVES | TD_READS_IN_PLACE,
    .example_request = "{\"x\":[[[1],[2]]],\"axes\":[0]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,1],\"data\":[[1],[2]]}}",
    .run = squeeze,
};

const td_op td_op_unsqueeze = {
    .name = "unsqueeze",
    .summary = "Inserts axes of size 1, without a copy.",
    .parameters = TD_PARAMETERS(TD_PARAMETER("x", TD_TENSOR, "Any tensor.", .dtypes = TD_ALL_DTYPES),
                                TD_PARAMETER("axes", TD_LIST, "Where the new axes stand in the result.")),
    .results = TD_Y("The same elements, with more axes."),
    .flags = TD_MOVES | TD_READS_IN_PLACE,
    .example_request = "{\"x\":[1,2],\"axes\":[0,-1]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[1,2,1],\"data\":[[[1],[2]]]}}",
    .run = unsqueeze,
};
