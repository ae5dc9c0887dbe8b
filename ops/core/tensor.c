#include "tensord/shared.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

bool td_shape_count(int rank, const int64_t *shape, int64_t *count) {
    bool overflowed = false;
    *count = 1;
    for (int axis = 0; axis < rank; axis++) {
        if (shape[axis] == 0) {
            *count = 0;
            return true;
        }
        overflowed |= __builtin_mul_overflow(*count, shape[axis], count);
    }
    return !overflowed;
}

bool td_tensor_describe(td_context *context, td_dtype dtype, int rank, const int64_t *shape,
                        td_tensor *tensor) {
    if (rank > TD_MAX_RANK) {
        return td_invalid(context, "rank %d is above the limit of %d", rank, TD_MAX_RANK);
    }
    for (int axis = 0; axis < rank; axis++) {
        if (shape[axis] < 0) {
            return td_invalid(context, "shape %s has a negative dimension", td_list_text(rank, shape).text);
        }
    }
    int64_t count, bytes;
    if (!td_shape_count(rank, shape, &count) || __builtin_mul_overflow(count, td_dtype_size(dtype), &bytes)) {
        return td_fail(context, TD_TOO_LARGE,
                       "the size of %s %s overflows 64 bits, which is beyond any max_memory",
                       td_dtype_name(dtype), td_list_text(rank, shape).text);
    }
    if (rank > 0 && shape != tensor->shape) {
        memmove(tensor->shape, shape, (size_t)rank * sizeof *shape);
    }
    tensor->dtype = dtype;
    tensor->rank = rank;
    tensor->count = (size_t)count;
    return true;
}

static bool take_room(td_shared *shared, td_tensor *tensor) {
    if (!shared || !shared->is_room_open || tensor->dtype == TD_STRING ||
        td_tensor_bytes(tensor) > shared->room_size) {
        return false;
    }
    shared->is_room_open = false;
    tensor->data = shared->room;
    tensor->buffer = NULL;
    return true;
}

bool td_tensor_new(td_context *context, td_dtype dtype, int rank, const int64_t *shape, td_tensor *tensor) {
    if (!td_tensor_describe(context, dtype, rank, shape, tensor)) {
        return false;
    }
    if (take_room(context->shared, tensor)) {
        return td_expect_work(context, td_tensor_bytes(tensor));
    }
    tensor->data = td_allocate(context, tensor->count, td_dtype_size(dtype));
    tensor->buffer = td_buffer_of(tensor->data);
    if (!tensor->data && context->error.code == TD_TOO_LARGE) {
        td_error_prefix(&context->error, "%s %s", td_dtype_name(dtype), td_tensor_shape_text(tensor).text);
    }
    return tensor->data != NULL;
}

bool td_tensor_from(td_context *context, td_dtype dtype, int rank, const int64_t *shape, const void *data,
                    td_tensor *tensor) {
    if (!td_tensor_new(context, dtype, rank, shape, tensor)) {
        return false;
    }
    if (tensor->count > 0) {
        memcpy(tensor->data, data, td_tensor_bytes(tensor));
    }
    return true;
}

bool td_tensor_copy(td_context *context, const td_tensor *tensor, td_tensor *copy) {
    const void *from = tensor->data;
    return td_tensor_new(context, tensor->dtype, tensor->rank, tensor->shape, copy) &&
           td_copy(context, copy->data, from, td_tensor_bytes(copy));
}

td_shape_text td_list_text(int count, const int64_t *items) {
    td_shape_text list = {"["};
    size_t used = 1;
    int shown = 0;
    for (; shown < count && used < sizeof list.text - sizeof ",-9223372036854775808,...]"; shown++) {
        used += (size_t)snprintf(list.text + used, sizeof list.text - used, "%s%" PRId64, shown ? "," : "",
                                 items[shown]);
    }
    (void)snprintf(list.text + used, sizeof list.text - used, "%s]", shown < count ? ",..." : "");
    return list;
}

td_shape_text td_tensor_shape_text(const td_tensor *tensor) {
    return td_list_text(tensor->rank, tensor->shape);
}

td_shape_text td_position_text(const td_tensor *tensor, size_t offset) {
    int64_t position[TD_MAX_RANK] = {0};
    for (int axis = tensor->rank - 1; axis >= 0 && tensor->shape[axis] > 0; axis--) {
        position[axis] = (int64_t)(offset % (size_t)tensor->shape[axis]);
        offset /= (size_t)tensor->shape[axis];
    }
    return td_list_text(tensor->rank, position);
}
