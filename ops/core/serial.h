// For a loop of short steps that runs outside td_parallel.
#ifndef OPS_CORE_SERIAL_H
#define OPS_CORE_SERIAL_H

#include "tensord/context.h"

#define TD_SERIAL_STRETCH 4096

// td_keep_going, asked once in a stretch of steps.
static inline bool td_keep_going_at(td_context *context, size_t step) {
    return step % TD_SERIAL_STRETCH != 0 || td_keep_going(context);
}

#endif
