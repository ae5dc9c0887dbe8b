#include "ops/elementwise/elementwise.h"

enum { CONDITION, A, B };

static bool map_where(td_context *context, const td_argument *arguments, td_map *map) {
    map->dtype = arguments[A].tensor.dtype;
    map->loop = logic_kernels(context)->where[map->dtype];
    td_map_take(map, "condition", &arguments[CONDITION].tensor);
    td_map_take_pair(map, arguments + A);
    return true;
}

const td_op td_op_where = {
    .name = "where",
    .summary = "Chooses each element from one of two tensors. The three shapes broadcast.",
    .parameters =
        (const td_parameter[]){
            {.name = "condition", .kind = TD_TENSOR, .dtypes = TD_SET(TD_BOOL), .summary = "The mask."},
            {.name = "a",
             .kind = TD_TENSOR,
             .typing = TD_SHARED_DTYPE,
             .summary = "The values where it is true."},
            {.name = "b",
             .kind = TD_TENSOR,
             .typing = TD_SHARED_DTYPE,
             .summary = "The values where it is false, in the dtype of a."},
            {0},
        },
    .results = (const td_result[]){{.name = "y", .summary = "The chosen elements."}, {0}},
    .flags = TD_MOVES,
    .example_request = "{\"condition\":[true,false,true],\"a\":[1,2,3],\"b\":0}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[3],\"data\":[1,0,3]}}",
    .run = td_run_map,
    .data = &(const td_elementwise){map_where},
};
