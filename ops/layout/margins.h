// Writes a tensor with margins around it.
#ifndef OPS_LAYOUT_MARGINS_H
#define OPS_LAYOUT_MARGINS_H

#include "tensord/tensor.h"

typedef enum { PAD_CONSTANT, PAD_REFLECT, PAD_EDGE, PAD_WRAP } pad_mode;

// `kept` elements from index `skipped` of x land on index `before` of the result.
typedef struct {
    int64_t skipped, kept, before;
} padded_axis;

typedef struct {
    pad_mode mode;
    const void *constant;
    int64_t shape[TD_MAX_RANK];
    padded_axis axes[TD_MAX_RANK];
} pad_plan;

// Fills `y`, which has the plan's shape. The rank is at least 1, and every axis keeps an element.
TD_CHECKED bool td_write_padded(td_context *context, const pad_plan *plan, const td_tensor *x, td_tensor *y);

#endif
