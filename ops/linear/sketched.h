// A float32 table with a copy in bytes, which bounds its products with any query from above. The bounds hold
// for the products as matmul rounds them.
#ifndef OPS_LINEAR_SKETCHED_H
#define OPS_LINEAR_SKETCHED_H

#include "ops/kernels/product.h"
#include "ops/kernels/sketch.h"
#include "tensord/tensor.h"

// The longest vectors, whose sums of levels still fit int32.
#define SKETCH_MAX_DEPTH ((size_t)1 << 16)

// `count` vectors as the rows of a matrix of float32.
typedef struct {
    strided_matrix matrix;
    size_t count, depth;
} vector_list;

typedef struct {
    size_t panel_count;
    uint8_t *panels;
    panel_facts *facts;
} table_sketch;

// Both take contiguous vectors. They are false without an error where a number is NaN, or so large that a
// product might overflow.
TD_CHECKED bool td_sketch_table(td_context *context, vector_list table, table_sketch *sketch);

// Bounds the products of the table with `sign` times each query. `bounds` gets a row for each query, filled
// up to whole panels with minus infinity.
TD_CHECKED bool td_sketch_bounds(td_context *context, const table_sketch *sketch, vector_list queries,
                                 float sign, td_tensor *bounds);

#endif
