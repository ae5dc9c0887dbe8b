#include "ops/elementwise/working_cast.h"

#include "ops/kernels/map.h"

#include <math.h>

#define GRAIN ((size_t)64 * MAP_BLOCK)

typedef struct {
    const cast_table *kernels;
    td_tensor from;
    const td_tensor *to;
} conversion;

static void convert_block(const conversion *task, size_t at, size_t count) {
    td_dtype from_dtype = task->from.dtype, to_dtype = task->to->dtype;
    const void *from = (const char *)task->from.data + at * td_dtype_size(from_dtype);
    double rounded[MAP_BLOCK];
    if (td_dtype_in(to_dtype, TD_WHOLE) && td_dtype_in(from_dtype, TD_FLOATS)) {
        for (size_t i = 0; i < count; i++) {
            rounded[i] =
                rint(from_dtype == TD_FLOAT32 ? ((const float *)from)[i] : ((const double *)from)[i]);
        }
        from = rounded;
        from_dtype = TD_FLOAT64;
    }
    task->kernels->convert(to_dtype, (char *)task->to->data + at * td_dtype_size(to_dtype), from_dtype, from,
                           count);
}

static void convert_piece(void *argument, size_t begin, size_t end) {
    for (size_t at = begin; at < end; at += MAP_BLOCK) {
        convert_block(argument, at, TD_MIN(end - at, MAP_BLOCK));
    }
}

bool td_working_cast_into(td_context *context, const td_tensor *x, const td_tensor *y) {
    return td_parallel(context, y->count, GRAIN, convert_piece, &(conversion){cast_kernels(context), *x, y});
}

bool td_working_cast(td_context *context, const td_tensor *x, td_dtype dtype, td_tensor *y) {
    const td_tensor from = *x;
    *y = from;
    return from.dtype == dtype || (td_tensor_new(context, dtype, from.rank, from.shape, y) &&
                                   td_working_cast_into(context, &from, y));
}
