// Dense matrix products. Every method adds in the same order, so an element's bits depend only on its row of
// a and its column of b: each run of PRODUCT_RUN terms is summed from 0 by fused multiply-adds, and the runs'
// sums are added from first to last. A NaN becomes the one quiet NaN, as its payload would depend on the
// build.
#ifndef OPS_KERNELS_PRODUCT_H
#define OPS_KERNELS_PRODUCT_H

#include "ops/kernels/dispatch.h"

#define PRODUCT_RUN 256
// The packed method takes this many bytes of b's rows at a time, and the streamed one this many.
#define PRODUCT_PACKED_BYTES 512
#define PRODUCT_STREAMED_BYTES 8192
// The most rows for the streamed method.
#define PRODUCT_STREAMED_ROWS 3

// Strides count elements, and one of the two is 1.
typedef struct {
    const void *data;
    size_t row_stride, column_stride;
} strided_matrix;

// y [rows, columns] = a [rows, depth] times b [depth, columns]. No size is 0.
typedef struct {
    // It is read between runs, and leaves y unfinished.
    const atomic_int *cancel;
    size_t rows, columns, depth;
    strided_matrix a, b;
    void *y;
    size_t y_stride;
} dense_product;

typedef void product_fn(const dense_product *product);

typedef struct {
    // Copies blocks of both operands into cache, and keeps a tile of y in registers.
    product_fn *packed;
    // For a few rows, which would not repay packing. The rows of b are contiguous.
    product_fn *streamed;
    // For a row at a time, where the columns of b are contiguous.
    product_fn *dotted;
    // For tiny matrices: it has nothing to set up.
    product_fn *direct;
    // Makes `count` elements of y from the results of single runs, which stand `stride` elements apart.
    void (*add_runs)(void *y, const void *sums, size_t count, size_t runs, size_t stride);
} product_methods;

// Integers wrap, so the unsigned methods serve signed ones too.
typedef struct {
    product_methods float32, float64, uint32, uint64;
} product_table;

TD_DECLARE_WIDE_KERNELS(product_table, product_kernels)

#endif
