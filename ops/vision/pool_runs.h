// Pools a run of neighbouring windows at a time: first their rows into one line, and then along that line.
#ifndef OPS_VISION_POOL_RUNS_H
#define OPS_VISION_POOL_RUNS_H

#include "ops/vision/windows.h"

typedef struct {
    pool_windows windows;
    // Both have a dtype that ops/kernels/pool.h has loops for.
    td_tensor x, y;
    bool averages;
    // For an average.
    bool counts_pads;
    // For a maximum. It may be NULL.
    int64_t *indices;
    bool is_column_major;
} pooling;

// Fills `y` and the indices.
TD_CHECKED bool td_pool(td_context *context, const pooling *pool);

#endif
