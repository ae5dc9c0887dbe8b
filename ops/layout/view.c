#include "ops/layout/view.h"

#include "ops/layout/strided.h"

bool td_view_is_contiguous(const td_view *view) {
    int64_t stride = 1;
    for (int axis = view->tensor.rank - 1; axis >= 0; stride *= view->tensor.shape[axis--]) {
        if (view->tensor.shape[axis] > 1 && view->strides[axis] != stride) {
            return false;
        }
    }
    return true;
}

bool td_view_copy(td_context *context, const td_tensor *tensor, const int64_t *strides, void *to) {
    td_strided copy = {td_dtype_size(tensor->dtype), to, tensor->data, .rank = tensor->rank};
    for (int axis = 0; axis < copy.rank; axis++) {
        copy.axes[axis] = (td_strided_axis){.size = tensor->shape[axis], .from_stride = strides[axis]};
    }
    td_strided_pack(&copy);
    return td_strided_copy(context, &copy);
}
