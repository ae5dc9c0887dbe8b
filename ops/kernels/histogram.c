#include "ops/kernels/histogram.h"

#include "ops/kernels/move.h"

// Equal neighbours would each wait for the count that the one before stored, so with few bins the items take
// turns at several copies of them.
#define COPIES 4
#define FEW_BINS 1024

TD_INLINE uint64_t item_at(histogram_items items, size_t at, size_t width) {
    uint64_t item = 0;
    memcpy(&item, items.data + at * width, width);
    return item;
}

static uint64_t largest(histogram_items items) {
#define X(bytes, type)                                                                                       \
    if (items.width == (bytes)) {                                                                            \
        type most = 0;                                                                                       \
        for (size_t i = 0; i < items.count; i++) {                                                           \
            most = TD_MAX(most, ((const type *)items.data)[i]);                                              \
        }                                                                                                    \
        return most;                                                                                         \
    }
    TD_WIDTHS(X)
#undef X
    return 0;
}

// Gives the number of items that it counted.
TD_INLINE size_t count_in_copies(histogram_items items, size_t bins, int64_t *counts, size_t width) {
    uint32_t copies[FEW_BINS][COPIES];
    memset(copies, 0, bins * sizeof *copies);
    size_t done = 0;
    for (; done + COPIES <= items.count; done += COPIES) {
        for (size_t copy = 0; copy < COPIES; copy++) {
            copies[item_at(items, done + copy, width)][copy]++;
        }
    }
    for (size_t bin = 0; bin < bins; bin++) {
        for (size_t copy = 0; copy < COPIES; copy++) {
            counts[bin] += copies[bin][copy];
        }
    }
    return done;
}

TD_INLINE void count_sized(histogram_items items, size_t bins, int64_t *counts, size_t width) {
    size_t done = bins <= FEW_BINS ? count_in_copies(items, bins, counts, width) : 0;
    for (size_t i = done; i < items.count; i++) {
        counts[item_at(items, i, width)]++;
    }
}

static void count(histogram_items items, size_t bins, int64_t *counts) {
    TD_BY_WIDTH(items.width, count_sized, items, bins, counts);
}

TD_INLINE void weigh_sized(histogram_items items, const double *weights, double *sums, size_t width) {
    for (size_t i = 0; i < items.count; i++) {
        sums[item_at(items, i, width)] += weights[i];
    }
}

static void weigh(histogram_items items, const double *weights, double *sums) {
    TD_BY_WIDTH(items.width, weigh_sized, items, weights, sums);
}

const histogram_table TD_KERNELS(histogram_kernels) = {largest, count, weigh};
