// Counting unsigned integers of `width` bytes into bins.
#ifndef OPS_KERNELS_HISTOGRAM_H
#define OPS_KERNELS_HISTOGRAM_H

#include "ops/kernels/dispatch.h"

// The most items that `count` takes.
#define HISTOGRAM_BLOCK ((size_t)1 << 16)

typedef struct {
    const char *data;
    size_t count;
    size_t width;
} histogram_items;

typedef struct {
    uint64_t (*largest)(histogram_items items);
    // Both add to the bins, of which there are more than the largest item.
    void (*count)(histogram_items items, size_t bins, int64_t *counts);
    void (*weigh)(histogram_items items, const double *weights, double *sums);
} histogram_table;

TD_DECLARE_KERNELS(histogram_table, histogram_kernels)

#endif
