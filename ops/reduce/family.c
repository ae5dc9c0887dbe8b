#include "tensord/op.h"

extern const td_op td_op_reduce_sum, td_op_reduce_mean, td_op_reduce_min, td_op_reduce_max, td_op_reduce_prod,
    td_op_reduce_l1, td_op_reduce_l2, td_op_reduce_sum_square, td_op_reduce_log_sum, td_op_reduce_log_sum_exp,
    td_op_softmax, td_op_log_softmax, td_op_lp_normalization, td_op_cum_sum;

static const td_op *const ops[] = {
    &td_op_reduce_sum,         &td_op_reduce_mean,       &td_op_reduce_min,
    &td_op_reduce_max,         &td_op_reduce_prod,       &td_op_reduce_l1,
    &td_op_reduce_l2,          &td_op_reduce_sum_square, &td_op_reduce_log_sum,
    &td_op_reduce_log_sum_exp, &td_op_softmax,           &td_op_log_softmax,
    &td_op_lp_normalization,   &td_op_cum_sum,           NULL,
};

const td_family td_family_reduce = {"Reductions", ops};
