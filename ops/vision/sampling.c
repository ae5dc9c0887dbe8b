#include "ops/vision/sampling.h"

#include "ops/core/axes.h"

#define BLOCK_CHANNELS 64
// About the number of corners that a piece reads.
#define PIECE_WORK ((size_t)1 << 17)

static void sample_piece(void *argument, size_t begin, size_t end) {
    const sampling *task = argument;
    size_t channels = (size_t)task->y.shape[1];
    size_t runs = td_piece_count(task->points, task->block_points);
    size_t bundles = td_piece_count(channels, BLOCK_CHANNELS);
    for (size_t number = begin; number < end; number++) {
        sample_block block = {.group = number / runs / bundles,
                              .first_channel = number / runs % bundles * BLOCK_CHANNELS,
                              .first_point = number % runs * task->block_points};
        block.channels = TD_MIN(channels - block.first_channel, BLOCK_CHANNELS);
        block.points = TD_MIN(task->points - block.first_point, task->block_points);
        task->fill(task, block);
    }
}

bool td_sample(td_context *context, sampling *task, td_dtype dtype, size_t corners) {
    if (task->y.count == 0) {
        return true;
    }
    task->plane = task->x.count ? td_around_axis(&task->x, 1).inner : 0;
    if (task->plane == 0 || task->plane > STENCIL_MAX_PLANE) {
        return td_invalid(context, "`x` has shape %s, but a channel must have from 1 to %d elements",
                          td_tensor_shape_text(&task->x).text, STENCIL_MAX_PLANE);
    }
    td_around result = td_around_axis(&task->y, 1);
    task->context = context;
    task->loops =
        dtype == TD_FLOAT32 ? &stencil_kernels(context)->float32 : &stencil_kernels(context)->float64;
    task->points = result.inner;
    task->block_points = TD_MIN(STENCIL_ENTRIES / corners, STENCIL_MAX_POINTS);
    size_t blocks = result.outer * td_piece_count(result.length, BLOCK_CHANNELS) *
                    td_piece_count(task->points, task->block_points);
    size_t work = TD_MIN(result.length, BLOCK_CHANNELS) * TD_MIN(task->points, task->block_points) * corners;
    return td_parallel(context, blocks, PIECE_WORK / work, sample_piece, task);
}
