#include "ops/layout/fill.h"

#include "ops/kernels/move.h"

#define PIECE_BYTES ((size_t)1 << 20)

bool td_fill_read(td_context *context, const td_argument *argument, uint64_t *pattern) {
    const td_tensor *value = &argument->tensor;
    if (argument->present && value->count != 1) {
        return td_invalid(context, "%s has shape %s but must be one %s", argument->name,
                          td_tensor_shape_text(value).text, value->dtype == TD_STRING ? "string" : "number");
    }
    *pattern = argument->present ? td_pattern_of(value->data, td_dtype_size(value->dtype)) : 0;
    return true;
}

typedef struct {
    char *to;
    uint64_t pattern;
} filling;

static void fill_piece(void *argument, size_t begin, size_t end) {
    const filling *fill = argument;
    td_fill_run(fill->to + begin, fill->pattern, end - begin);
}

bool td_tensor_filled(td_context *context, td_dtype dtype, int rank, const int64_t *shape, uint64_t pattern,
                      td_tensor *tensor) {
    return td_tensor_new(context, dtype, rank, shape, tensor) &&
           td_parallel(context, td_tensor_bytes(tensor), PIECE_BYTES, fill_piece,
                       &(filling){tensor->data, pattern});
}
