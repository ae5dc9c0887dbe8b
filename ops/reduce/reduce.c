// The ops that reduce any set of axes.
#include "ops/core/descriptor.h"
#include "ops/reduce/reduction.h"

enum { X, AXES, KEEPDIMS, NOOP_WITH_EMPTY_AXES };

// The op's data is its td_reduction.
static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_argument *arguments = node->arguments;
    const td_tensor *x = &arguments[X].tensor;
    td_axes axes;
    if (!td_axes_resolve(context, "axes", &arguments[AXES], x->rank, &axes)) {
        return false;
    }
    td_reduction reduction = *(const td_reduction *)node->op->data;
    bool reduces_none = axes.count == 0 && arguments[NOOP_WITH_EMPTY_AXES].integer;
    if (reduces_none && !td_reduction_changes_one(reduction)) {
        *y = *x;
        return true;
    }
    axes.set = axes.count == 0 && !reduces_none ? UINT64_MAX : axes.set;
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

// With noop_with_empty_axes, the sum or product of a narrow dtype keeps that dtype.
#define SUM_DTYPES TD_NUMERIC
#define ROWS "[[1,2,6],[4,8,3]]"

#define REDUCE_OP(op, reduction, allowed, gives, op_flags, text, example_x, example_dtype, example_result)   \
    const td_op td_op_##op = {                                                                               \
        .name = #op,                                                                                         \
        .summary = (text),                                                                                   \
        .parameters = TD_PARAMETERS(                                                                         \
            TD_PARAMETER("x", TD_TENSOR, "The tensor to reduce.", .typing = TD_SHARED_DTYPE,                 \
                         .dtypes = (allowed)),                                                               \
            TD_PARAMETER("axes", TD_LIST, "The axes to reduce. With none, all of them.", .optional = true),  \
            TD_PARAMETER("keepdims", TD_BOOLEAN, "Whether the reduced axes stay, with size 1.",              \
                         .fallback = "true"),                                                                \
            TD_PARAMETER("noop_with_empty_axes", TD_BOOLEAN, "Whether no axes means that none is reduced.",  \
                         .fallback = "false")),                                                              \
        .results = TD_Y("One element for each position on the other axes.", .dtypes = (gives)),              \
        .flags = (op_flags),                                                                                 \
        .example_request = "{\"x\":" example_x ",\"axes\":[1],\"keepdims\":false}",                          \
        .example_reply =                                                                                     \
            "{\"y\":{\"dtype\":\"" example_dtype "\",\"shape\":[2],\"data\":" example_result "}}",           \
        .run = run,                                                                                          \
        .data = &(const td_reduction){reduction},                                                            \
    };

REDUCE_OP(reduce_sum, TD_REDUCE_SUM, 0, SUM_DTYPES, 0,
          "The sum over some axes. That of bool and of 8- and 16-bit integers is int64. An integer sum that "
          "does not fit is an error.",
          ROWS, "int64", "[9,15]")
REDUCE_OP(reduce_mean, TD_REDUCE_MEAN, TD_NUMBERS, 0, TD_PREFERS_FLOAT,
          "The mean over some axes. Untyped numbers are float64; an integer dtype truncates toward zero.",
          ROWS, "float64", "[3.0,5.0]")
REDUCE_OP(reduce_min, TD_REDUCE_MIN, 0, 0, TD_MOVES, "The smallest element over some axes. NaN wins.", ROWS,
          "int64", "[1,3]")
REDUCE_OP(reduce_max, TD_REDUCE_MAX, 0, 0, TD_MOVES, "The largest element over some axes. NaN wins.", ROWS,
          "int64", "[6,8]")
REDUCE_OP(
    reduce_prod, TD_REDUCE_PROD, 0, SUM_DTYPES, 0,
    "The product over some axes. That of bool and of 8- and 16-bit integers is int64. An integer product "
    "wraps.",
    ROWS, "int64", "[12,96]")
REDUCE_OP(reduce_l1, TD_REDUCE_L1, 0, TD_REDUCED_DTYPES, 0,
          "The sum of the magnitudes over some axes. Integers add as in reduce_sum.", "[[3,-4],[0,2]]",
          "int64", "[7,2]")
REDUCE_OP(reduce_sum_square, TD_REDUCE_SUM_SQUARE, 0, TD_REDUCED_DTYPES, 0,
          "The sum of the squares over some axes. Integers add as in reduce_sum.", "[[3,-4],[0,2]]", "int64",
          "[25,4]")
REDUCE_OP(reduce_l2, TD_REDUCE_L2, TD_FLOATS, 0, TD_PREFERS_FLOAT,
          "The Euclidean length over some axes: the root of the sum of the squares.", "[[3,-4],[0,2]]",
          "float64", "[5.0,2.0]")
REDUCE_OP(reduce_log_sum, TD_REDUCE_LOG_SUM, TD_FLOATS, 0, TD_PREFERS_FLOAT,
          "The natural logarithm of the sum over some axes.", "[[0.25,0.75],[1,1]]", "float64",
          "[0.0,0.6931471805599453]")
REDUCE_OP(reduce_log_sum_exp, TD_REDUCE_LOG_SUM_EXP, TD_FLOATS, 0, TD_PREFERS_FLOAT,
          "The natural logarithm of the sum of exp(x) over some axes. Large values do not overflow.",
          "[[0,0],[1000,0]]", "float64", "[0.6931471805599453,1000.0]")
