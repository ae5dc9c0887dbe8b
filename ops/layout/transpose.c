#include "ops/core/axes.h"
#include "ops/core/descriptor.h"
#include "ops/layout/strided.h"
#include "ops/layout/view.h"

enum { X, PERM };

bool td_transpose_view(td_context *context, const td_node *node, td_view *view) {
    const td_tensor *x = &node->arguments[X].tensor;
    td_axes perm;
    if (!td_permutation_resolve(context, "perm", &node->arguments[PERM], x->rank, &perm)) {
        return false;
    }
    int64_t strides[TD_MAX_RANK] = {0};
    if (x->count > 0) {
        td_row_major_strides(x->rank, x->shape, strides);
    }
    view->tensor = *x;
    for (int i = 0; i < perm.count; i++) {
        view->axes[i] = perm.items[i];
        view->tensor.shape[i] = x->shape[perm.items[i]];
        view->strides[i] = strides[perm.items[i]];
    }
    return true;
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    td_view view;
    if (!td_transpose_view(context, node, &view)) {
        return false;
    }
    const td_tensor *moved = &view.tensor;
    // No element moves where only axes of size 1 change places.
    if (moved->count == 0 || td_view_is_contiguous(&view)) {
        *y = *moved;
        return true;
    }
    return td_tensor_new(context, moved->dtype, moved->rank, moved->shape, y) &&
           td_view_copy(context, moved, view.strides, y->data);
}

const td_op td_op_transpose = {
    .name = "transpose",
    .summary = "Puts the axes in another order.",
    .parameters =
        TD_PARAMETERS(TD_PARAMETER("x", TD_TENSOR, "Any tensor.", .dtypes = TD_ALL_DTYPES),
                      TD_PARAMETER("perm", TD_LIST,
                                   "Every axis of x once, in the new order. Without it, they are reversed.",
                                   .optional = true)),
    .results = TD_Y("Its axis i is axis perm[i] of x."),
    .flags = TD_MOVES | TD_READS_IN_PLACE | TD_WRITES_IN_PLACE,
    .example_request = "{\"x\":[[1,2,3],[4,5,6]],\"perm\":[1,0]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[3,2],\"data\":[[1,4],[2,5],[3,6]]}}",
    .run = run,
};
