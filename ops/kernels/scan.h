// The inner loops of cumulative sums. They add in an order that no CPU changes.
#ifndef OPS_KERNELS_SCAN_H
#define OPS_KERNELS_SCAN_H

#include "ops/kernels/dispatch.h"
#include "ops/kernels/tile.h"
#include "tensord/dtype.h"

typedef struct {
    bool exclusive;
    bool reverse;
} scan_order;

// `to` and `from` start at the tile's first element, and may be the same. `carried` has what comes before
// each slice, as a total of the dtype's sum in fold.h, and is overwritten. Returns the offset of the first
// sum that the result cannot hold, or SIZE_MAX.
typedef size_t scan_fn(void *to, const void *from, const td_tile *tile, void *carried, scan_order order);

// It lacks the halves. The sums of bool and of 8- and 16-bit integers are int64.
typedef struct {
    scan_fn *sum[TD_DTYPE_COUNT];
} scan_table;

TD_DECLARE_KERNELS(scan_table, scan_kernels)

#endif
