// max_pool and average_pool.
#include "ops/core/descriptor.h"
#include "ops/vision/pool_runs.h"
#include "ops/vision/working.h"

#include <inttypes.h>

enum { RETURN_INDICES = POOL_CEIL_MODE + 1, STORAGE_ORDER };
enum { COUNT_INCLUDE_PAD = POOL_CEIL_MODE + 1 };

static const char *const PADDINGS[] = {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID", NULL};

static bool prepare(td_context *context, const td_argument *arguments, td_dtype dtype, pooling *pool) {
    const td_tensor *x = &arguments[POOL_X].tensor;
    return td_windows_read(context, arguments, &pool->windows) &&
           td_working_cast(context, x, dtype, &pool->x) &&
           td_tensor_new(context, dtype, x->rank, pool->windows.shape, &pool->y);
}

// A dtype that holds every value of this one, and has loops.
static td_dtype dtype_for_max(td_dtype dtype) {
    if (dtype == TD_BOOL || dtype == TD_UINT8) {
        return TD_UINT8;
    }
    return td_dtype_size(dtype) == sizeof(int64_t) ? dtype : td_working_float(dtype);
}

static bool run_max(td_context *context, const td_node *node, td_tensor *results) {
    const td_argument *arguments = node->arguments;
    td_dtype dtype = arguments[POOL_X].tensor.dtype;
    int64_t order = arguments[STORAGE_ORDER].integer;
    if (order != 0 && order != 1) {
        return td_invalid(context, "`storage_order` is %" PRId64 " but must be 0 or 1", order);
    }
    pooling pool = {.is_column_major = order};
    if (!prepare(context, arguments, dtype_for_max(dtype), &pool) ||
        (arguments[RETURN_INDICES].integer &&
         !td_tensor_new(context, TD_INT64, pool.y.rank, pool.y.shape, &results[1]))) {
        return false;
    }
    pool.indices = results[1].data;
    return td_pool(context, &pool) && td_working_cast(context, &pool.y, dtype, &results[0]);
}

static bool run_average(td_context *context, const td_node *node, td_tensor *y) {
    td_dtype dtype = node->arguments[POOL_X].tensor.dtype;
    pooling pool = {.averages = true, .counts_pads = node->arguments[COUNT_INCLUDE_PAD].integer};
    return prepare(context, node->arguments, td_working_float(dtype), &pool) && td_pool(context, &pool) &&
           td_working_cast(context, &pool.y, dtype, y);
}

#define X_SUMMARY "[N,C,W], [N,C,H,W] or [N,C,D,H,W]."
#define WINDOW_PARAMETERS                                                                                    \
    TD_PARAMETER("kernel_shape", TD_LIST, "The window's size on each spatial axis."),                        \
        TD_PARAMETER("strides", TD_LIST, "The step between windows on each spatial axis. Without it, 1.",    \
                     .optional = true),                                                                      \
        TD_PARAMETER("pads", TD_LIST,                                                                        \
                     "The padding at the start of each spatial axis, then at the end of each.",              \
                     .optional = true),                                                                      \
        TD_PARAMETER("dilations", TD_LIST, "The step within a window on each spatial axis. Without it, 1.",  \
                     .optional = true),                                                                      \
        TD_PARAMETER("auto_pad", TD_WORD,                                                                    \
                     "In place of pads. The two SAME give length / stride windows, rounded up, and put an "  \
                     "odd pad at the end or at the start.",                                                  \
                     .fallback = "\"NOTSET\"", .words = PADDINGS),                                           \
        TD_PARAMETER("ceil_mode", TD_BOOLEAN, "Keeps a last window that reaches past the padding.",          \
                     .fallback = "false")

const td_op td_op_max_pool = {
    .name = "max_pool",
    .summary = "The largest element of each sliding window.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, X_SUMMARY), WINDOW_PARAMETERS,
        TD_PARAMETER("return_indices", TD_BOOLEAN, "Adds the result indices.", .fallback = "false"),
        TD_PARAMETER("storage_order", TD_INTEGER,
                     "With 1, indices count the spatial axes in column-major order.", .fallback = "0")),
    .results =
        TD_RESULTS(TD_RESULT("y", "One element for each window. Padding never wins."),
                   TD_RESULT("indices", "With return_indices: where each maximum lies in the flattened x.",
                             .dtypes = TD_SET(TD_INT64))),
    .example_request = "{\"x\":[[[1,5,2,4]]],\"kernel_shape\":[2],\"strides\":[2],\"return_indices\":true}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[1,1,2],\"data\":[[[5,4]]]},"
                     "\"indices\":{\"dtype\":\"int64\",\"shape\":[1,1,2],\"data\":[[[1,3]]]}}",
    .run = run_max,
};

const td_op td_op_average_pool = {
    .name = "average_pool",
    .summary = "The mean of each sliding window.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, X_SUMMARY, .typing = TD_SHARED_DTYPE, .dtypes = TD_NUMBERS),
        WINDOW_PARAMETERS,
        TD_PARAMETER("count_include_pad", TD_BOOLEAN, "Counts the padding as zeros.", .fallback = "false")),
    .results = TD_Y("One element for each window. Integers are rounded to the nearest."),
    .flags = TD_PREFERS_FLOAT,
    .example_request = "{\"x\":[[[1,5,2,5]]],\"kernel_shape\":[2],\"strides\":[2]}",
    .example_reply = "{\"y\":{\"dtype\":\"float64\",\"shape\":[1,1,2],\"data\":[[[3.0,3.5]]]}}",
    .run = run_average,
};
