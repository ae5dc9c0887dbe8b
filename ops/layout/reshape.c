#include "ops/core/descriptor.h"

#include <inttypes.h>

enum { X, SHAPE, ALLOWZERO };

// Puts 1 in place of the -1, whose axis goes to `inferred`.
static bool read_shape(td_context *context, const td_argument *arguments, int64_t *shape, int *inferred) {
    const td_tensor *x = &arguments[X].tensor;
    const td_argument *given = &arguments[SHAPE];
    for (int axis = 0; axis < given->length; axis++) {
        shape[axis] = given->list[axis];
        if (shape[axis] < -1 || (shape[axis] == -1 && *inferred >= 0)) {
            return td_invalid(
                context, "`shape`[%d] is %" PRId64 ", but no size may be negative except for a single -1",
                axis, shape[axis]);
        }
        if (shape[axis] == -1) {
            *inferred = axis;
            shape[axis] = 1;
        } else if (shape[axis] == 0 && !arguments[ALLOWZERO].integer) {
            if (axis >= x->rank) {
                return td_invalid(context,
                                  "`shape`[%d] is 0, which copies a size, but `x` %s has no axis %d; "
                                  "set `allowzero` for a size of 0",
                                  axis, td_tensor_shape_text(x).text, axis);
            }
            shape[axis] = x->shape[axis];
        }
    }
    return true;
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    const td_argument *given = &node->arguments[SHAPE];
    int64_t shape[TD_MAX_INTEGERS] = {0}, known, count = (int64_t)x->count;
    int inferred = -1;
    if (!read_shape(context, node->arguments, shape, &inferred)) {
        return false;
    }
    bool fits = td_shape_count(given->length, shape, &known);
    if (inferred >= 0 && fits && known == 0) {
        return td_invalid(context, "the -1 in `shape` %s is ambiguous beside a size of 0; give its size",
                          td_list_text(given->length, given->list).text);
    }
    if (inferred >= 0) {
        shape[inferred] = fits ? count / known : 0;
        fits = td_shape_count(given->length, shape, &known);
    }
    if (!fits || known != count) {
        return td_invalid(context, "`shape` %s cannot hold exactly the %" PRId64 " elements of `x` %s",
                          td_list_text(given->length, given->list).text, count, td_tensor_shape_text(x).text);
    }
    results[0] = *x;
    return td_tensor_describe(context, x->dtype, given->length, shape, results);
}

const td_op td_op_reshape = {
    .name = "reshape",
    .summary = "Gives the elements another shape, without a copy.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "Any tensor.", .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER("shape", TD_LIST,
                     "The new shape. One -1 is inferred, and 0 copies that axis's size from x."),
        TD_PARAMETER("allowzero", TD_BOOLEAN, "Whether 0 in shape is a size of 0 instead.",
                     .fallback = "false")),
    .results = TD_Y("The same elements, in the same row-major order."),
    .flags = TD_MOVES | TD_READS_IN_PLACE,
    .example_request = "{\"x\":[1,2,3,4,5,6],\"shape\":[2,-1]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,3],\"data\":[[1,2,3],[4,5,6]]}}",
    .run = run,
};
