// Two ops that graphs need where a rank or a dtype is known only in a call. They are in no registry.
#include "server/catalogue/onnx/step.h"

#include <inttypes.h>

enum { X, AXIS, MODEL = 1 };

static bool flatten(td_context *context, const td_node *node, td_tensor *y) {
    const td_tensor *x = &node->arguments[X].tensor;
    int64_t axis = node->arguments[AXIS].integer;
    if (axis < -x->rank || axis > x->rank) {
        return td_invalid(context, "axis is %" PRId64 ", but `x` has rank %d", axis, x->rank);
    }
    int rows = (int)(axis < 0 ? axis + x->rank : axis);
    int64_t shape[2];
    if (!td_shape_count(rows, x->shape, &shape[0]) ||
        !td_shape_count(x->rank - rows, x->shape + rows, &shape[1])) {
        return td_invalid(context, "`x` has shape %s, which gives a size beyond int64",
                          td_tensor_shape_text(x).text);
    }
    *y = *x;
    return td_tensor_describe(context, x->dtype, 2, shape, y);
}

const td_op onnx_flatten_op = {
    .name = "flatten",
    .parameters = (const td_parameter[]){{.name = "x", .kind = TD_TENSOR, .dtypes = TD_ALL_DTYPES},
                                         {.name = "axis", .kind = TD_INTEGER, .fallback = "1"},
                                         {0}},
    .results = (const td_result[]){{.name = "y"}, {0}},
    .flags = TD_MOVES,
    .run = flatten,
};

static bool cast_like(td_context *context, const td_node *node, td_tensor *y) {
    const td_tensor *x = &node->arguments[X].tensor;
    td_dtype dtype = node->arguments[MODEL].tensor.dtype;
    if (x->dtype == dtype) {
        *y = *x;
        return true;
    }
    td_value inputs[] = {{.name = "x", .tensor = *x}, {.name = "to", .word = td_dtype_name(dtype)}};
    td_values results = {0};
    if (!td_op_call(context, td_op_find("cast"), &(td_values){inputs, 2, 2}, &results)) {
        return false;
    }
    *y = results.items->tensor;
    td_scope_adopt(context, y->buffer);
    return true;
}

const td_op onnx_cast_like_op = {
    .name = "cast_like",
    .parameters = (const td_parameter[]){{.name = "x", .kind = TD_TENSOR, .dtypes = TD_ALL_DTYPES},
                                         {.name = "model", .kind = TD_TENSOR, .dtypes = TD_ALL_DTYPES},
                                         {0}},
    .results = (const td_result[]){{.name = "y", .like = "model"}, {0}},
    .run = cast_like,
};
