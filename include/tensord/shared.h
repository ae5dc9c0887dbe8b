// Memory that another process may change at any moment.
//
// The binder copies a tensor that lies there, unless the op has TD_READS_IN_PLACE. Bools and strings never
// lie there, since not all bits are a valid one.
#ifndef TENSORD_SHARED_H
#define TENSORD_SHARED_H

#include "tensord/tensor.h"

struct td_shared {
    bool (*contains)(const td_shared *shared, const void *byte);
    // Where the caller wants the result, or NULL. It is aligned to TD_ALIGNMENT, and overlaps no input.
    void *room;
    size_t room_size;
    // An op with TD_WRITES_IN_PLACE is running, and has not yet made its result.
    bool is_room_open;
};

static inline bool td_is_shared(const td_context *context, const td_tensor *tensor) {
    return context->shared && context->shared->contains(context->shared, tensor->data);
}

// A copy in the job's own memory. `copy` may be `tensor`.
TD_CHECKED bool td_tensor_copy(td_context *context, const td_tensor *tensor, td_tensor *copy);

#endif
