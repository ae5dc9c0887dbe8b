#include "tensord/op.h"

extern const td_op td_op_gather, td_op_gather_nd, td_op_scatter_nd, td_op_compress, td_op_one_hot;

static const td_op *const ops[] = {&td_op_gather,   &td_op_gather_nd, &td_op_scatter_nd,
                                   &td_op_compress, &td_op_one_hot,   NULL};

const td_family td_family_index = {"Indexing", ops};
