// Arguments that are one number to fill with.
#ifndef OPS_CORE_FILL_H
#define OPS_CORE_FILL_H

#include "tensord/op.h"

// The td_pattern_of the argument's element, which also starts with that element. An absent one gives 0.
TD_CHECKED bool td_fill_read(td_context *context, const td_argument *argument, uint64_t *pattern);

#endif
