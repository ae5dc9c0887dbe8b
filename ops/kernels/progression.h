// Element i of a progression is start + i * delta.
#ifndef OPS_KERNELS_PROGRESSION_H
#define OPS_KERNELS_PROGRESSION_H

#include "ops/kernels/dispatch.h"
#include "tensord/dtype.h"

// Both write `count` elements at `to`, of which the first is element `first`.
typedef struct {
    // Integers are computed modulo 2^64, which is exact wherever the element fits its width.
    void (*integers)(size_t width, void *to, size_t first, int count, uint64_t start, uint64_t delta);
    void (*floats)(td_dtype dtype, void *to, size_t first, int count, double start, double delta);
} progression_table;

TD_DECLARE_KERNELS(progression_table, progression_kernels)

#endif
