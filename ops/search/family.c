#include "tensord/op.h"

extern const td_op td_op_argmax, td_op_argmin, td_op_top_k, td_op_sort, td_op_searchsorted;

static const td_op *const ops[] = {&td_op_argmax, &td_op_argmin,       &td_op_top_k,
                                   &td_op_sort,   &td_op_searchsorted, NULL};

const td_family td_family_search = {"Searching", ops};
