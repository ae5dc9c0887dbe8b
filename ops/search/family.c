#include "tensord/op.h"

extern const td_op td_op_argmax, td_op_argmin, td_op_top_k;

static const td_op *const ops[] = {&td_op_argmax, &td_op_argmin, &td_op_top_k, NULL};

const td_family td_family_search = {"Searching", ops};
