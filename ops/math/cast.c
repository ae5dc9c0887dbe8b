#include "ops/math/broadcast.h"

enum { X, TO };

typedef struct {
    const cast_table *kernels;
    const td_tensor *x, *y;
} casting;

static void cast_piece(void *argument, size_t begin, size_t end) {
    const casting *work = argument;
    const td_tensor *x = work->x, *y = work->y;
    for (size_t at = begin; at < end; at += MAP_BLOCK) {
        work->kernels->convert(y->dtype, (char *)y->data + at * td_dtype_size(y->dtype), x->dtype,
                               (const char *)x->data + at * td_dtype_size(x->dtype),
                               TD_MIN(MAP_BLOCK, end - at));
    }
}

static bool run_cast(td_context *context, const td_argument *arguments, td_tensor *results) {
    const td_tensor *x = &arguments[X].tensor;
    td_dtype to = (td_dtype)arguments[TO].integer;
    if (to == x->dtype) {
        results[0] = *x;
        return true;
    }
    casting work = {cast_kernels(context), x, results};
    return td_tensor_new(context, to, x->rank, x->shape, results) &&
           td_parallel(context, x->count, BROADCAST_PIECE, cast_piece, &work);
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
    .results = (const td_result[]){{"y", "The converted elements, in the shape of x."}, {0}},
    .example_request = "{\"x\":[-1.5,2.9,300],\"to\":\"uint8\"}",
    .example_reply = "{\"y\":{\"dtype\":\"uint8\",\"shape\":[3],\"data\":[0,2,255]}}",
    .run = run_cast,
};
