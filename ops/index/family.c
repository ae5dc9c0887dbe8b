#include "tensord/op.h"

extern const td_op td_op_gather, td_op_gather_elements, td_op_gather_nd, td_op_scatter_elements,
    td_op_scatter_nd, td_op_compress, td_op_one_hot, td_op_unique, td_op_bincount, td_op_embedding_bag;

static const td_op *const ops[] = {&td_op_gather,
                                   &td_op_gather_elements,
                                   &td_op_gather_nd,
                                   &td_op_scatter_elements,
                                   &td_op_scatter_nd,
                                   &td_op_compress,
                                   &td_op_one_hot,
                                   &td_op_unique,
                                   &td_op_bincount,
                                   &td_op_embedding_bag,
                                   NULL};

const td_family td_family_index = {"Indexing", ops};
