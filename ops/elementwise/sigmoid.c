#include "ops/elementwise/elementwise.h"

static bool map_sigmoid(td_context *context, const td_argument *arguments, td_map *map) {
    map->dtype = arguments[0].tensor.dtype;
    map->loop = sigmoid_kernels(context)->sigmoid[map->dtype];
    td_map_take(map, "x", &arguments[0].tensor);
    return true;
}

const td_op td_op_sigmoid = {
    .name = "sigmoid",
    .summary = "The logistic function, element by element.",
    .parameters =
        (const td_parameter[]){
            {.name = "x",
             .kind = TD_TENSOR,
             .typing = TD_SHARED_DTYPE,
             .dtypes = TD_FLOATS,
             .summary = "The logits."},
            {0},
        },
    .results = (const td_result[]){{.name = "y", .summary = "1 / (1 + exp(-x))."}, {0}},
    .flags = TD_PREFERS_FLOAT,
    .example_request = "{\"x\":[-1000,0,1000]}",
    .example_reply = "{\"y\":{\"dtype\":\"float64\",\"shape\":[3],\"data\":[0.0,0.5,1.0]}}",
    .run = td_run_map,
    .data = &(const td_elementwise){map_sigmoid},
};
