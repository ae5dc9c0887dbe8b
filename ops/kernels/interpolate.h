// The inner loops of `resize`: weighted sums of a few neighbours, along a row or across rows.
#ifndef OPS_KERNELS_INTERPOLATE_H
#define OPS_KERNELS_INTERPOLATE_H

#include "ops/kernels/dispatch.h"

// The most taps in one call. A longer sum takes several calls, and all but the first add to `to`.
#define INTERPOLATE_TAPS 4

// Tap t of result i has the weight weights[t * pitch + i].
typedef struct {
    const void *weights;
    size_t pitch;
    size_t count;
    bool adds;
} interpolation_taps;

typedef struct {
    // Tap t of result i is row[first[i] + t * step].
    void (*along_row)(void *to, size_t count, const void *row, const size_t *first, size_t step,
                      const interpolation_taps *taps);
    // Tap t of result i is rows[t][i]. All results have the weights of result 0.
    void (*across_rows)(void *to, size_t count, const void *const *rows, const interpolation_taps *taps);
} interpolation_loops;

typedef struct {
    interpolation_loops float32;
    interpolation_loops float64;
} interpolation_table;

TD_DECLARE_KERNELS(interpolation_table, interpolation_kernels)

#endif
