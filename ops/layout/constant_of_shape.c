#include "ops/core/descriptor.h"
#include "ops/layout/fill.h"

enum { SHAPE, VALUE };

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_argument *shape = &node->arguments[SHAPE], *value = &node->arguments[VALUE];
    if (shape->length > TD_MAX_RANK) {
        return td_invalid(context, "`shape` has length %d but a tensor has at most %d axes", shape->length,
                          TD_MAX_RANK);
    }
    uint64_t pattern;
    return td_fill_read(context, value, &pattern) &&
           td_tensor_filled(context, value->present ? value->tensor.dtype : TD_FLOAT32, shape->length,
                            shape->list, pattern, y);
}

const td_op td_op_constant_of_shape = {
    .name = "constant_of_shape",
    .summary = "A tensor that is full of one value.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("shape", TD_LIST, "The sizes of the result's axes."),
        TD_PARAMETER("value", TD_TENSOR, "One element, which also gives the dtype. Without it, a float32 0.",
                     .dtypes = TD_ALL_DTYPES, .optional = true)),
    .results = TD_Y("The filled tensor.", .like = "value"),
    .flags = TD_MOVES,
    .example_request = "{\"shape\":[2,3],\"value\":7}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,3],\"data\":[[7,7,7],[7,7,7]]}}",
    .run = run,
};
