// The names that ONNX and NumPy have for the built-in ops. They help to find an op, and never call one.
#ifndef SERVER_CATALOGUE_OP_NAMES_H
#define SERVER_CATALOGUE_OP_NAMES_H

#include "tensord/op.h"

// Gives the op's other names in turn, and then NULL. `*position` starts at 0.
const char *next_other_name(const td_op *op, size_t *position);

// The op that `name` was probably meant to be, or NULL where none is close. `ops` ends in NULL.
const char *nearest_op_name(const td_op *const *ops, const char *name);

#endif
