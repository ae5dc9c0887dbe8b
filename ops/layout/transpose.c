#include "ops/core/axes.h"
#include "ops/core/descriptor.h"

enum { X, PERM };

// No element moves where only axes of size 1 change places.
static bool keeps_order(const td_tensor *x, const td_axes *perm) {
    int last = -1;
    for (int i = 0; i < perm->count; i++) {
        if (x->shape[perm->items[i]] == 1) {
            continue;
        }
        if (perm->items[i] < last) {
            return false;
        }
        last = perm->items[i];
    }
    return true;
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    td_axes perm;
    if (!td_permutation_resolve(context, "perm", &node->arguments[PERM], x->rank, &perm)) {
        return false;
    }
    if (!keeps_order(x, &perm)) {
        return td_tensor_permute(context, x, perm.items, results);
    }
    results[0] = *x;
    for (int i = 0; i < perm.count; i++) {
        results[0].shape[i] = x->shape[perm.items[i]];
    }
    return true;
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
