// A sparse matrix times a dense one. Each sum starts at 0 and takes the products that it is given in order,
// in float64. A sum that is NaN becomes the one quiet NaN, since its payload would depend on the compiler.
#ifndef OPS_KERNELS_SPARSE_PRODUCT_H
#define OPS_KERNELS_SPARSE_PRODUCT_H

#include "ops/kernels/dispatch.h"

// y [height, width] = entries [height, depth] times b [depth, width]. The coordinates are unchecked.
typedef struct {
    const atomic_int *cancel;
    // The values, b and y are float64, or else float32.
    bool doubles;
    size_t count, height, depth, width;
    const int64_t *indices;
    const void *values;
    const void *b;
    void *y;
} sparse_product;

typedef struct {
    // Writes the rows of y whose first entry is in [begin, end), all of them above the row of entry
    // `begin - 1` and up to that of `end - 1`, which must be inside. False where the entries do not come row
    // by row, one is outside, or the job is cancelled.
    bool (*by_rows)(const sparse_product *product, size_t begin, size_t end);
    // Adds the products of these entries to `sums`, [height, width]. False where one is outside.
    bool (*scatter)(const sparse_product *product, size_t begin, size_t end, double *sums);
    // Writes the elements [begin, end) of y.
    void (*round)(const sparse_product *product, const double *sums, size_t begin, size_t end);
} sparse_product_table;

TD_DECLARE_KERNELS(sparse_product_table, sparse_product_kernels)

#endif
