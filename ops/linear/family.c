#include "tensord/op.h"

extern const td_op td_op_matmul;

static const td_op *const ops[] = {&td_op_matmul, NULL};

const td_family td_family_linear = {"Products", ops};
