#include "ops/core/descriptor.h"
#include "ops/layout/bounds.h"

enum { X, START, END };

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    int64_t rank = x->rank;
    int64_t start = td_clamp_bound(node->arguments[START].integer, rank, 0, rank);
    int64_t end =
        node->arguments[END].present ? td_clamp_bound(node->arguments[END].integer, rank, start, rank) : rank;
    return td_tensor_from(context, TD_INT64, 1, (const int64_t[]){end - start}, x->shape + start, results);
}

const td_op td_op_shape = {
    .name = "shape",
    .summary = "The sizes of a tensor's axes.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "Any tensor.", .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER("start", TD_INTEGER, "The first axis to report. It is clamped to the rank.",
                     .fallback = "0"),
        TD_PARAMETER("end", TD_INTEGER, "The axis to stop before, clamped likewise. Without it, the rank.",
                     .optional = true)),
    .results = TD_Y("The sizes, as int64 of rank 1.", .dtypes = TD_SET(TD_INT64)),
    .flags = TD_READS_IN_PLACE,
    .example_request = "{\"x\":[[1,2,3],[4,5,6]]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[2,3]}}",
    .run = run,
};
