// td_tensor_permute, as a strided copy.
#include "ops/layout/strided.h"

bool td_tensor_permute(td_context *context, const td_tensor *tensor, const int *axes, td_tensor *permuted) {
    int64_t shape[TD_MAX_RANK], strides[TD_MAX_RANK] = {0};
    td_strided copy = {.width = td_dtype_size(tensor->dtype), .from = tensor->data, .rank = tensor->rank};
    if (tensor->count > 0) {
        td_row_major_strides(tensor->rank, tensor->shape, strides);
    }
    for (int i = 0; i < copy.rank; i++) {
        shape[i] = tensor->shape[axes[i]];
        copy.axes[i] = (td_strided_axis){.size = shape[i], .from_stride = strides[axes[i]]};
    }
    td_strided_pack(&copy);
    // Nothing reads `tensor` from here on, so it may be `permuted`.
    if (!td_tensor_new(context, tensor->dtype, copy.rank, shape, permuted)) {
        return false;
    }
    copy.to = permuted->data;
    return td_strided_copy(context, &copy);
}
