// The methods behind td_sparse_sort_with_values: for keys that fit a word, wider ones, and reversed rows.
#ifndef OPS_SPARSE_SORT_METHODS_H
#define OPS_SPARSE_SORT_METHODS_H

#include "ops/kernels/sparse_radix.h"

// A row's key is (coordinate - low) of each axis in turn, in as many bits as the axis's range needs.
typedef struct {
    int64_t low[TD_MAX_RANK];
    int bits[TD_MAX_RANK];
    int total_bits;
} sparse_key_layout;

typedef struct {
    const td_sparse *array;
    // It has at least one bit.
    sparse_key_layout layout;
    // Where the layout comes from a shape, the shape, which the rows are yet to be checked against.
    const int64_t *unchecked_shape;
    // 0 without values.
    size_t value_size;
    const void *values;
    int64_t *sorted_rows;
    void *sorted_values;
} sparse_sorting;

// The widest key that sparse_radix_sort takes.
int sparse_radix_key_limit(size_t count, size_t value_size);

TD_CHECKED bool sparse_radix_sort(td_context *context, const sparse_sorting *sorting);

// For any layout that holds the rows.
TD_CHECKED bool sparse_wide_sort(td_context *context, const sparse_sorting *sorting);

// For rows that never ascend. It needs no layout.
TD_CHECKED bool sparse_reversed_sort(td_context *context, const sparse_sorting *sorting);

#endif
