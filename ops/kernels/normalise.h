// The last step of log_softmax and lp_normalization, once each slice has been folded into a total.
#ifndef OPS_KERNELS_NORMALISE_H
#define OPS_KERNELS_NORMALISE_H

#include "ops/kernels/dispatch.h"
#include "ops/kernels/tile.h"

// The most slices in a tile.
#define NORMALISE_SLICES 512

// `to` and `from` start at a tile's first element, and may be the same. `totals` has one for each slice.
typedef void normalise_step(void *to, const void *from, const td_tile *tile, const void *totals);

// By what the totals are the sums of.
typedef enum {
    NORMALISE_BY_MAGNITUDES,
    NORMALISE_BY_SQUARES,
    NORMALISE_BY_POWERS,
    NORMALISE_KINDS
} normalise_kind;

typedef struct {
    normalise_step *float32[NORMALISE_KINDS];
    normalise_step *float64[NORMALISE_KINDS];
} normalise_table;

TD_DECLARE_KERNELS(normalise_table, normalise_kernels)

#endif
