// Finding the best elements. Each gets an integer key, and a larger key is better, whatever the dtype and
// the direction. -0.0 and 0.0 have the same key, and so have all NaNs.
#ifndef OPS_KERNELS_RANK_H
#define OPS_KERNELS_RANK_H

#include "ops/kernels/dispatch.h"
#include "tensord/dtype.h"

// The most elements that `above` takes, and the most columns that `best_across` does.
#define RANK_BLOCK 512

typedef struct {
    td_dtype dtype;
    bool smallest_is_best;
    bool nan_is_best;
    // Among equals, for the two `best` kernels.
    bool last_is_best;
} ranking;

typedef struct {
    int64_t key;
    int64_t index;
} ranked;

// Elements that stand `stride` elements apart. Indices count from the first.
typedef struct {
    const char *data;
    size_t stride;
    size_t count;
} rank_run;

typedef struct {
    // Gives every element's key, in order.
    void (*keys)(ranking order, rank_run run, int64_t *out);
    // Lists every element, in order.
    void (*all)(ranking order, rank_run run, ranked *out);
    // Lists those whose key exceeds `bar`, which is some element's key, and returns their number.
    size_t (*above)(ranking order, rank_run run, int64_t bar, ranked *out);
    // The run is not empty.
    ranked (*best_along)(ranking order, rank_run run);
    // For each column, the best of `rows` rows (1 to 2^31) that stand `row_stride` elements apart.
    void (*best_across)(ranking order, rank_run first_row, size_t row_stride, size_t rows, ranked *out);
} rank_table;

typedef struct {
    rank_table narrow;
    rank_table wide;
} rank_tables;

TD_DECLARE_KERNELS(rank_tables, rank_kernels)

static inline const rank_table *rank_kernels_for(const td_context *context, td_dtype dtype) {
    return td_dtype_size(dtype) == 8 ? &rank_kernels(context)->wide : &rank_kernels(context)->narrow;
}

#endif
