// A batch of matrix products: picks a method for their shape, and splits them over the cores.
#ifndef OPS_LINEAR_BATCHED_H
#define OPS_LINEAR_BATCHED_H

#include "ops/kernels/product.h"
#include "tensord/tensor.h"

// The steps count elements, and are 0 for an operand that is broadcast.
typedef struct {
    size_t size, a_step, b_step;
} batch_axis;

typedef struct {
    // float32, float64, or an integer of 32 or 64 bits.
    td_dtype dtype;
    // The batch's first product. The results of the others follow its own without gaps.
    dense_product first;
    // The innermost axis comes first.
    int axis_count;
    batch_axis axes[TD_MAX_RANK];
} product_batch;

// Adds an axis outside those that the batch has.
void td_batch_add_axis(product_batch *batch, batch_axis axis);

// No size is 0. It sets the product's `cancel` and `y_stride` itself.
TD_CHECKED bool td_batch_multiply(td_context *context, const product_batch *batch);

#endif
