// The inner loops of max_pool and average_pool.
#ifndef OPS_KERNELS_POOL_H
#define OPS_KERNELS_POOL_H

#include "ops/kernels/dispatch.h"
#include "tensord/dtype.h"

// Tap t of total i is from[i * stride + t * step].
typedef struct {
    const void *from;
    size_t stride;
    size_t step;
    size_t count;
} pool_taps;

typedef struct {
    // Sets totals to the value that changes no other.
    void (*clear)(void *totals, size_t count);
    // Folds its taps into each total, in their order.
    void (*fold)(void *totals, size_t count, const pool_taps *taps);
} pool_loops;

// By the dtype of the taps.
typedef struct {
    // For uint8, int64, uint64, float32 and float64, with totals of the same dtype. NaN wins.
    pool_loops max[TD_DTYPE_COUNT];
    // For float32 and float64, with totals of float64.
    pool_loops sum[TD_DTYPE_COUNT];
} pool_table;

TD_DECLARE_KERNELS(pool_table, pool_kernels)

#endif
