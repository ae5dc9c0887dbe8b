#ifndef OPS_SPARSE_COPY_H
#define OPS_SPARSE_COPY_H

#include "tensord/context.h"

// memcpy that can be cancelled, on as many cores as are idle.
TD_CHECKED bool sparse_copy(td_context *context, void *to, const void *from, size_t size);

#endif
