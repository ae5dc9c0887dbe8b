// Pooling chosen rows of a table of floats. Rows join in their order, in float64, and the result rounds once.
#ifndef OPS_KERNELS_BAGS_H
#define OPS_KERNELS_BAGS_H

#include "ops/kernels/dispatch.h"
#include "tensord/dtype.h"

// The most columns that are pooled at a time.
#define BAG_COLUMNS ((size_t)1024)

typedef enum { BAG_SUM, BAG_MEAN, BAG_MAX } bag_mode;

typedef struct {
    const atomic_int *cancel;
    bag_mode mode;
    td_dtype dtype;
    const char *table;
    // The columns of the table and of y.
    size_t width;
    // All are inside the table. `weights` has one for each, or is NULL.
    const int64_t *indices;
    size_t index_count;
    const double *weights;
    // Where each bag starts among the indices. The last ends with them.
    const int64_t *offsets;
    size_t bag_count;
    char *y;
} bag_pooling;

typedef struct {
    // Writes up to BAG_COLUMNS columns of a bag's row of y, from `column` on, unless the job is cancelled.
    void (*pool)(const bag_pooling *pooling, size_t bag, size_t column);
} bag_table;

TD_DECLARE_KERNELS(bag_table, bag_kernels)

#endif
