#include "ops/elementwise/elementwise.h"

#include <math.h>

enum { X, MIN, MAX };

// A bound that is left out is the end of the dtype's range.
static bool read_bound(td_context *context, const char *name, const td_argument *argument, td_dtype dtype,
                       double beyond, td_tensor *bound) {
    if (!argument->present) {
        if (!td_tensor_new(context, dtype, 0, (const int64_t[]){0}, bound)) {
            return false;
        }
        if (dtype == TD_FLOAT64) {
            *(double *)bound->data = beyond;
        } else {
            cast_kernels(context)->convert(dtype, bound->data, TD_FLOAT64, &beyond, 1);
        }
        return true;
    }
    *bound = argument->tensor;
    if (bound->count != 1) {
        return td_invalid(context,
                          "%s has shape %s but must be one number; where takes a bound for each element",
                          name, td_tensor_shape_text(bound).text);
    }
    bound->rank = 0;
    return true;
}

static bool map_clip(td_context *context, const td_argument *arguments, td_map *map) {
    const td_tensor *x = &arguments[X].tensor;
    td_tensor low, high;
    if (!read_bound(context, "min", &arguments[MIN], x->dtype, -INFINITY, &low) ||
        !read_bound(context, "max", &arguments[MAX], x->dtype, INFINITY, &high)) {
        return false;
    }
    map->dtype = x->dtype;
    map->loop = logic_kernels(context)->clip[x->dtype];
    td_map_take(map, "x", x);
    td_map_take(map, "min", &low);
    td_map_take(map, "max", &high);
    return true;
}

const td_op td_op_clip = {
    .name = "clip",
    .summary = "Limits every element to a range. NaN stays NaN.",
    .parameters =
        (const td_parameter[]){
            {.name = "x",
             .kind = TD_TENSOR,
             .typing = TD_SHARED_DTYPE,
             .dtypes = TD_NUMBERS,
             .summary = "The numbers."},
            {.name = "min",
             .kind = TD_TENSOR,
             .typing = TD_FOLLOWS_DTYPE,
             .optional = true,
             .summary = "The lower bound: one number, in the dtype of x."},
            {.name = "max",
             .kind = TD_TENSOR,
             .typing = TD_FOLLOWS_DTYPE,
             .optional = true,
             .summary = "The upper bound, likewise. It wins where it is below min."},
            {0},
        },
    .results = (const td_result[]){{.name = "y", .summary = "min(max(x, min), max)."}, {0}},
    .flags = TD_COMPARES | TD_MOVES,
    .example_request = "{\"x\":[-5,3,9],\"min\":0,\"max\":6}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[3],\"data\":[0,3,6]}}",
    .run = td_run_map,
    .data = &(const td_elementwise){map_clip},
};
