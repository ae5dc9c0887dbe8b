#include "ops/elementwise/granularity.h"

#include "ops/core/axes.h"
#include "ops/kernels/move.h"

#include <inttypes.h>

#define PIECE_ELEMENTS ((size_t)1 << 16)

static bool has_shape(const td_tensor *tensor, int rank, const int64_t *shape) {
    return tensor->rank == rank && memcmp(tensor->shape, shape, (size_t)rank * sizeof *shape) == 0;
}

static bool check_scale(td_context *context, const td_argument *arguments, int axis) {
    const td_tensor *x = &arguments[QUANTIZED_X].tensor;
    const td_argument *scale = &arguments[QUANTIZED_SCALE];
    int64_t block_size = arguments[QUANTIZED_BLOCK_SIZE].integer;
    if (block_size == 0) {
        return has_shape(&scale->tensor, 1, &x->shape[axis]) ||
               td_invalid(context,
                          "%s has shape %s but must be one number, or [%" PRId64 "] for axis %d of `x`; "
                          "a scale for each block needs `block_size`",
                          scale->name, td_tensor_shape_text(&scale->tensor).text, x->shape[axis], axis);
    }
    td_tensor blocks = *x;
    blocks.shape[axis] = (int64_t)td_piece_count((size_t)x->shape[axis], (size_t)block_size);
    return has_shape(&scale->tensor, blocks.rank, blocks.shape) ||
           td_invalid(context,
                      "%s has shape %s but must have %s, for blocks of %" PRId64 " along axis %d of `x`",
                      scale->name, td_tensor_shape_text(&scale->tensor).text,
                      td_tensor_shape_text(&blocks).text, block_size, axis);
}

bool td_granularity_check(td_context *context, const td_argument *arguments) {
    const td_argument *scale = &arguments[QUANTIZED_SCALE], *zero = &arguments[QUANTIZED_ZERO_POINT];
    int64_t block_size = arguments[QUANTIZED_BLOCK_SIZE].integer;
    if (block_size < 0) {
        return td_invalid(context, "`block_size` is %" PRId64 " but must not be negative", block_size);
    }
    if (zero->present && zero->tensor.count != 1 &&
        !has_shape(&zero->tensor, scale->tensor.rank, scale->tensor.shape)) {
        return td_invalid(context, "%s has shape %s but must be one number or have the shape of %s, %s",
                          zero->name, td_tensor_shape_text(&zero->tensor).text, scale->name,
                          td_tensor_shape_text(&scale->tensor).text);
    }
    int axis = 0;
    return scale->tensor.count == 1 || (td_axis_resolve(context, "axis", arguments[QUANTIZED_AXIS].integer,
                                                        arguments[QUANTIZED_X].tensor.rank, &axis) &&
                                        check_scale(context, arguments, axis));
}

typedef struct {
    td_around x;
    size_t block_size, width;
    const char *from;
    char *to;
} repetition;

static void repeat_piece(void *argument, size_t begin, size_t end) {
    const repetition *job = argument;
    const size_t inner = job->x.inner, length = job->x.length,
                 blocks = td_piece_count(length, job->block_size);
    for (size_t at = begin, run; at < end; at += run) {
        size_t row = at / inner, column = at % inner, place = row % length;
        const char *from =
            job->from + ((row / length * blocks + place / job->block_size) * inner + column) * job->width;
        if (inner == 1) {
            run = TD_MIN(TD_MIN(job->block_size - place % job->block_size, length - place), end - at);
            td_fill_run(job->to + at * job->width, td_pattern_of(from, job->width), run * job->width);
        } else {
            run = TD_MIN(inner - column, end - at);
            memcpy(job->to + at * job->width, from, run * job->width);
        }
    }
}

// A last block that is cut short fits no broadcast, so each element of x gets a number of its own.
static bool repeat_blocks(td_context *context, const td_tensor *x, td_around around, size_t block_size,
                          td_tensor *numbers) {
    repetition job = {around, block_size, td_dtype_size(numbers->dtype), numbers->data, NULL};
    if (!td_tensor_new(context, numbers->dtype, x->rank, x->shape, numbers)) {
        return false;
    }
    job.to = numbers->data;
    return td_parallel(context, x->count, PIECE_ELEMENTS, repeat_piece, &job);
}

static void reshape(td_tensor *tensor, size_t outer, size_t blocks, size_t block_size, size_t inner) {
    const int64_t shape[] = {(int64_t)outer, (int64_t)blocks, (int64_t)block_size, (int64_t)inner};
    tensor->rank = TD_COUNT(shape);
    memcpy(tensor->shape, shape, sizeof shape);
}

bool td_granularity_align(td_context *context, const td_argument *arguments, td_tensor *operands) {
    const td_tensor *x = &arguments[QUANTIZED_X].tensor;
    int64_t axis = arguments[QUANTIZED_AXIS].integer;
    size_t block_size = (size_t)arguments[QUANTIZED_BLOCK_SIZE].integer;
    for (td_tensor *numbers = &operands[QUANTIZED_SCALE]; numbers <= &operands[QUANTIZED_ZERO_POINT];
         numbers++) {
        if (numbers->count == 1) {
            numbers->rank = 0;
            continue;
        }
        td_around around = td_around_axis(x, (int)(axis < 0 ? axis + x->rank : axis));
        size_t rows = TD_MAX(1, TD_MIN(block_size, around.length)), blocks = around.length / rows;
        if (around.length % rows == 0) {
            reshape(&operands[QUANTIZED_X], around.outer, blocks, rows, around.inner);
            reshape(numbers, block_size ? around.outer : 1, blocks, 1, block_size ? around.inner : 1);
        } else if (!repeat_blocks(context, x, around, block_size, numbers)) {
            return false;
        }
    }
    return true;
}
