#include "tensord/op.h"

extern const td_op td_op_reshape, td_op_squeeze, td_op_unsqueeze, td_op_shape, td_op_transpose, td_op_slice,
    td_op_pad, td_op_concat, td_op_split, td_op_tile, td_op_expand, td_op_space_to_depth,
    td_op_depth_to_space, td_op_trilu, td_op_range, td_op_constant_of_shape;

static const td_op *const ops[] = {
    &td_op_reshape,
    &td_op_squeeze,
    &td_op_unsqueeze,
    &td_op_shape,
    &td_op_transpose,
    &td_op_slice,
    &td_op_pad,
    &td_op_concat,
    &td_op_split,
    &td_op_tile,
    &td_op_expand,
    &td_op_space_to_depth,
    &td_op_depth_to_space,
    &td_op_trilu,
    &td_op_range,
    &td_op_constant_of_shape,
    NULL,
};

const td_family td_family_layout = {"Shape and layout", ops};
