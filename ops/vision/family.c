#include "tensord/op.h"

extern const td_op td_op_resize, td_op_grid_sample, td_op_affine_grid, td_op_roi_align,
    td_op_non_max_suppression, td_op_batched_nms, td_op_box_convert;
extern const td_op td_op_max_pool, td_op_average_pool;

static const td_op *const ops[] = {&td_op_resize,
                                   &td_op_grid_sample,
                                   &td_op_affine_grid,
                                   &td_op_roi_align,
                                   &td_op_non_max_suppression,
                                   &td_op_batched_nms,
                                   &td_op_box_convert,
                                   &td_op_max_pool,
                                   &td_op_average_pool,
                                   NULL};

const td_family td_family_vision = {"Vision", ops};
