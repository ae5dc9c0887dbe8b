// What grid_sample and roi_align share: both fill [groups, channels, points] from stencils.
#ifndef OPS_VISION_SAMPLING_H
#define OPS_VISION_SAMPLING_H

#include "ops/kernels/stencil.h"
#include "tensord/tensor.h"

// A part of the result that one stencil can cover.
typedef struct {
    size_t group;
    size_t first_channel, channels;
    size_t first_point, points;
} sample_block;

typedef struct sampling sampling;
struct sampling {
    const td_context *context;
    const stencil_loops *loops;
    td_tensor x, y;
    // The elements in a channel of `x`, and in one of `y`.
    size_t plane, points;
    size_t block_points;
    void (*fill)(const sampling *task, sample_block block);
    const void *details;
};

// Calls `fill` for every block, on any thread. The caller has set `x`, `y`, `fill` and `details`. The
// stencils have weights of `dtype`, and this many corners.
TD_CHECKED bool td_sample(td_context *context, sampling *task, td_dtype dtype, size_t corners);

static inline const void *td_sample_source(const sampling *task, size_t image, size_t channel) {
    size_t offset = (image * (size_t)task->x.shape[1] + channel) * task->plane;
    return (const char *)task->x.data + offset * td_dtype_size(task->x.dtype);
}

static inline void *td_sample_target(const sampling *task, sample_block block, size_t channel) {
    size_t offset = (block.group * (size_t)task->y.shape[1] + channel) * task->points + block.first_point;
    return (char *)task->y.data + offset * td_dtype_size(task->y.dtype);
}

#endif
