#include "tensord/op.h"

extern const td_op td_op_reduce_sum, td_op_reduce_mean, td_op_reduce_min, td_op_reduce_max, td_op_softmax;

static const td_op *const ops[] = {&td_op_reduce_sum, &td_op_reduce_mean, &td_op_reduce_min,
                                   &td_op_reduce_max, &td_op_softmax,     NULL};

const td_family td_family_reduce = {"Reductions", ops};
