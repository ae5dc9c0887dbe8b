// The steps of softmax between its two reductions.
#ifndef OPS_KERNELS_SOFTMAX_H
#define OPS_KERNELS_SOFTMAX_H

#include "ops/kernels/dispatch.h"
#include "ops/kernels/tile.h"

// `to` and `from` start at a tile's first element, and may be the same. `slices` has a value for each slice.
typedef void softmax_step(void *to, const void *from, const td_tile *tile, const void *slices);

typedef struct {
    softmax_step *subtract;
    // Divides by the sums. Only a slice without a finite maximum has the sum 0, and it becomes NaN.
    softmax_step *normalise;
    // exp(from - *max), with 0 for NaN. Meanwhile it prefetches as many elements after `to` and at `next`.
    void (*exponentiate)(void *to, const void *from, size_t count, const void *max, const void *next);
} softmax_loops;

typedef struct {
    softmax_loops float32;
    softmax_loops float64;
    // All of softmax for one contiguous slice, in three passes. `y` may be `x`. It prefetches the next slice.
    void (*whole_slice)(float *y, const float *x, size_t count);
} softmax_table;

// The most slices in a tile.
#define SOFTMAX_SLICES 512

TD_DECLARE_WIDE_KERNELS(softmax_table, softmax_kernels)

#endif
