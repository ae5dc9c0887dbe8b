#include "ops/core/fill.h"

#include "ops/kernels/move.h"

bool td_fill_read(td_context *context, const td_argument *argument, uint64_t *pattern) {
    const td_tensor *value = &argument->tensor;
    if (argument->present && value->count != 1) {
        return td_invalid(context, "%s has shape %s but must be one number", argument->value->name,
                          td_tensor_shape_text(value).text);
    }
    *pattern = argument->present ? td_pattern_of(value->data, td_dtype_size(value->dtype)) : 0;
    return true;
}
