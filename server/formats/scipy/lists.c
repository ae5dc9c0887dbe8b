// The checks on a sparse file's integers, in both directions.
#include "server/formats/scipy/scipy.h"

#include <inttypes.h>

static bool check_integers(td_context *context, const td_value *value) {
    return td_dtype_in(value->tensor.dtype, TD_INTEGERS) ||
           td_invalid(context, "%s is %s, but must hold integers", value->name,
                      td_dtype_name(value->tensor.dtype));
}

bool scipy_list_of(td_context *context, const td_value *value, scipy_list *list) {
    td_dtype dtype = value->tensor.dtype == TD_INT32 ? TD_INT32 : TD_INT64;
    td_tensor tensor;
    if (!check_integers(context, value) ||
        !td_tensor_convert(context, value->name, &value->tensor, dtype, &tensor)) {
        return false;
    }
    *list = (scipy_list){value->name, tensor.data, tensor.count, dtype == TD_INT64};
    return true;
}

scipy_list scipy_sublist(scipy_list list, size_t first, size_t count) {
    list.data = (const char *)list.data + first * (list.wide ? sizeof(int64_t) : sizeof(int32_t));
    list.count = count;
    return list;
}

bool scipy_read_shape(td_context *context, const td_value *value, td_tensor *shape) {
    if (value->tensor.count < 1 || value->tensor.count > TD_MAX_RANK) {
        return td_invalid(context, "shape has %zu dimensions, but must have 1 to %d", value->tensor.count,
                          TD_MAX_RANK);
    }
    if (!check_integers(context, value) ||
        !td_tensor_convert(context, value->name, &value->tensor, TD_INT64, shape)) {
        return false;
    }
    const int64_t *sizes = shape->data;
    for (size_t axis = 0; axis < shape->count; axis++) {
        if (sizes[axis] < 0) {
            return td_invalid(context, "shape %s has a negative dimension",
                              td_list_text((int)shape->count, sizes).text);
        }
    }
    return true;
}

bool scipy_check_indices(td_context *context, const scipy_list *list, int64_t limit) {
    for (size_t i = 0; i < list->count; i++) {
        int64_t index = scipy_at(list, i);
        if (index < 0 || index >= limit) {
            return td_invalid(context, "%s[%zu] is %" PRId64 ", outside an axis of length %" PRId64,
                              list->name, i, index, limit);
        }
        if (i % SCIPY_STEP == 0 && !td_keep_going(context)) {
            return false;
        }
    }
    return true;
}

bool scipy_check_pointers(td_context *context, const scipy_list *pointers, int64_t lines, size_t entries,
                          size_t *used) {
    if (pointers->count != (size_t)lines + 1) {
        return td_invalid(context, "indptr has %zu items, but the shape needs %zu", pointers->count,
                          (size_t)lines + 1);
    }
    int64_t last = scipy_at(pointers, 0);
    if (last != 0) {
        return td_invalid(context, "indptr[0] is %" PRId64 ", but must be 0", last);
    }
    for (size_t i = 1; i < pointers->count; i++) {
        int64_t next = scipy_at(pointers, i);
        if (next < last) {
            return td_invalid(context, "indptr[%zu] is %" PRId64 ", below the %" PRId64 " before it", i, next,
                              last);
        }
        last = next;
        if (i % SCIPY_STEP == 0 && !td_keep_going(context)) {
            return false;
        }
    }
    *used = (size_t)last;
    return *used <= entries ||
           td_invalid(context, "indptr ends at %zu, but there are only %zu entries", *used, entries);
}
