// reduce_sum, reduce_mean, reduce_min and reduce_max.
#include "ops/reduce/reduction.h"

enum { X, AXES, KEEPDIMS, NOOP_WITH_EMPTY_AXES };

static bool reduce(td_context *context, td_reduction reduction, const td_argument *arguments, td_tensor *y) {
    const td_tensor *x = &arguments[X].tensor;
    td_axes axes;
    if (!td_axes_resolve(context, "axes", &arguments[AXES], x->rank, &axes)) {
        return false;
    }
    if (axes.count == 0 && arguments[NOOP_WITH_EMPTY_AXES].integer) {
        *y = *x;
        return true;
    }
    axes.set = axes.count == 0 ? UINT64_MAX : axes.set;
    if (!td_reduce(context, reduction, x, axes.set, y)) {
        return false;
    }
    y->rank = 0;
    for (int axis = 0; axis < x->rank; axis++) {
        if (arguments[KEEPDIMS].integer || !td_axes_have(&axes, axis)) {
            y->shape[y->rank++] = y->shape[axis];
        }
    }
    return true;
}

#define REDUCE_OP(op, reduction, allowed, op_flags, text, example_dtype, example_result)                     \
    static bool run_##op(td_context *context, const td_node *node, td_tensor *results) {                     \
        return reduce(context, reduction, node->arguments, results);                                         \
    }                                                                                                        \
    const td_op td_op_##op = {                                                                               \
        .name = #op,                                                                                         \
        .summary = (text),                                                                                   \
        .parameters =                                                                                        \
            (const td_parameter[]){                                                                          \
                [X] = {.name = "x",                                                                          \
                       .kind = TD_TENSOR,                                                                    \
                       .typing = TD_SHARED_DTYPE,                                                            \
                       .dtypes = (allowed),                                                                  \
                       .summary = "The tensor to reduce."},                                                  \
                [AXES] = {.name = "axes",                                                                    \
                          .kind = TD_LIST,                                                                   \
                          .optional = true,                                                                  \
                          .summary = "The axes to reduce. With none, all of them."},                         \
                [KEEPDIMS] = {.name = "keepdims",                                                            \
                              .kind = TD_BOOLEAN,                                                            \
                              .fallback = "true",                                                            \
                              .summary = "Whether the reduced axes stay, with size 1."},                     \
                [NOOP_WITH_EMPTY_AXES] = {.name = "noop_with_empty_axes",                                    \
                                          .kind = TD_BOOLEAN,                                                \
                                          .fallback = "false",                                               \
                                          .summary = "Whether no axes means that x is returned as it is."},  \
                {0},                                                                                         \
            },                                                                                               \
        .results =                                                                                           \
            (const td_result[]){                                                                             \
                {.name = "y", .summary = "One element for each position on the other axes."}, {0}},          \
        .flags = (op_flags),                                                                                 \
        .example_request = "{\"x\":[[1,2,6],[4,8,3]],\"axes\":[1],\"keepdims\":false}",                      \
        .example_reply =                                                                                     \
            "{\"y\":{\"dtype\":\"" example_dtype "\",\"shape\":[2],\"data\":" example_result "}}",           \
        .run = run_##op,                                                                                     \
    };

REDUCE_OP(reduce_sum, TD_REDUCE_SUM, 0, 0,
          "The sum over some axes. That of bool and of 8- and 16-bit integers is int64. An integer sum that "
          "does not fit is an error.",
          "int64", "[9,15]")
REDUCE_OP(reduce_mean, TD_REDUCE_MEAN, TD_NUMBERS, TD_PREFERS_FLOAT,
          "The mean over some axes. Untyped numbers are float64; an integer dtype truncates toward zero.",
          "float64", "[3.0,5.0]")
REDUCE_OP(reduce_min, TD_REDUCE_MIN, 0, TD_MOVES, "The smallest element over some axes. NaN wins.", "int64",
          "[1,3]")
REDUCE_OP(reduce_max, TD_REDUCE_MAX, 0, TD_MOVES, "The largest element over some axes. NaN wins.", "int64",
          "[6,8]")
