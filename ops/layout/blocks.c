#include "ops/layout/blocks.h"

#include <inttypes.h>
#include <string.h>

static bool check(td_context *context, const td_tensor *x, const char *name, int64_t side) {
    if (x->rank != TD_IMAGE_RANK) {
        return td_invalid(context, "`x` has shape %s but must have rank 4, as [N,C,H,W]",
                          td_tensor_shape_text(x).text);
    }
    return side >= 1 || td_invalid(context, "`%s` is %" PRId64 " but must be at least 1", name, side);
}

bool td_blocks_to_depth(td_context *context, const td_tensor *x, const char *name, int64_t side,
                        int64_t *shape) {
    if (!check(context, x, name, side)) {
        return false;
    }
    for (int axis = TD_H; axis <= TD_W; axis++) {
        if (x->shape[axis] % side != 0) {
            return td_invalid(
                context, "`%s` %" PRId64 " does not divide %s = %" PRId64 " of `x` %s; pad or slice `x`",
                name, side, axis == TD_H ? "H" : "W", x->shape[axis], td_tensor_shape_text(x).text);
        }
        shape[axis] = x->shape[axis] / side;
    }
    shape[TD_N] = x->shape[TD_N];
    if (__builtin_mul_overflow(x->shape[TD_C], side, &shape[TD_C]) ||
        __builtin_mul_overflow(shape[TD_C], side, &shape[TD_C])) {
        return td_invalid(context, "C = %" PRId64 " times the square of `%s` %" PRId64 " overflows 64 bits",
                          x->shape[TD_C], name, side);
    }
    return true;
}

bool td_blocks_to_space(td_context *context, const td_tensor *x, const char *name, int64_t side,
                        int64_t *shape) {
    if (!check(context, x, name, side)) {
        return false;
    }
    if (x->shape[TD_C] % side != 0 || x->shape[TD_C] / side % side != 0) {
        return td_invalid(context,
                          "the square of `%s` %" PRId64 " does not divide C = %" PRId64
                          " of `x` %s; pad or slice `x`",
                          name, side, x->shape[TD_C], td_tensor_shape_text(x).text);
    }
    shape[TD_N] = x->shape[TD_N];
    shape[TD_C] = x->shape[TD_C] / side / side;
    for (int axis = TD_H; axis <= TD_W; axis++) {
        if (__builtin_mul_overflow(x->shape[axis], side, &shape[axis])) {
            return td_invalid(context, "%s = %" PRId64 " times `%s` %" PRId64 " overflows 64 bits",
                              axis == TD_H ? "H" : "W", x->shape[axis], name, side);
        }
    }
    return true;
}

bool td_blocks_move(td_context *context, const td_tensor *x, const td_block_move *move, const int64_t *shape,
                    td_tensor *y) {
    *y = *x;
    if (memcmp(shape, x->shape, TD_IMAGE_RANK * sizeof *shape) == 0) {
        return true;
    }
    return td_tensor_describe(context, x->dtype, TD_COUNT(move->split), move->split, y) &&
           td_tensor_permute(context, y, move->order, y) &&
           td_tensor_describe(context, x->dtype, TD_IMAGE_RANK, shape, y);
}
