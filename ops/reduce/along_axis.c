#include "ops/reduce/along_axis.h"

#include "ops/core/axes.h"
#include "ops/elementwise/working_cast.h"

enum { X, AXIS };

bool td_along_axis(td_context *context, const td_node *node, td_along_axis_fn *compute, td_dtype dtype,
                   td_tensor *y) {
    td_tensor x = td_with_an_axis(&node->arguments[X].tensor), wide;
    int axis;
    if (!td_axis_resolve(context, "axis", node->arguments[AXIS].integer, x.rank, &axis) ||
        !td_tensor_new(context, dtype, node->arguments[X].tensor.rank, x.shape, y)) {
        return false;
    }
    if (x.count == 0) {
        return true;
    }
    if (!td_dtype_in(x.dtype, TD_HALVES)) {
        return compute(context, node, &x, axis, y);
    }
    return td_working_cast(context, &x, TD_FLOAT32, &wide) && compute(context, node, &wide, axis, &wide) &&
           td_working_cast_into(context, &wide, y);
}
