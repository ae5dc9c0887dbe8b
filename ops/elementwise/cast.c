#include "ops/elementwise/elementwise.h"

enum { X, TO };

static bool map_cast(td_context *context, const td_argument *arguments, td_map *map) {
    (void)context;
    map->dtype = (td_dtype)arguments[TO].integer;
    td_map_take(map, "x", &arguments[X].tensor);
    return true;
}

const td_op td_op_cast = {
    .name = "cast",
    .summary = "Converts to another dtype. Integers wrap; a float to an integer truncates and saturates, and "
               "NaN gives 0.",
    .parameters =
        (const td_parameter[]){
            {.name = "x", .kind = TD_TENSOR, .summary = "Any tensor."},
            {.name = "to", .kind = TD_DTYPE, .summary = "The dtype of the result."},
            {.name = "saturate",
             .kind = TD_BOOLEAN,
             .fallback = "true",
             .summary = "No effect: ONNX applies it only to 8-bit floats."},
            {0},
        },
    .results =
        (const td_result[]){{.name = "y", .summary = "The converted elements, in the shape of x."}, {0}},
    .example_request = "{\"x\":[-1.5,2.9,300],\"to\":\"uint8\"}",
    .example_reply = "{\"y\":{\"dtype\":\"uint8\",\"shape\":[3],\"data\":[0,2,255]}}",
    .run = td_run_map,
    .data = &(const td_elementwise){map_cast},
};
