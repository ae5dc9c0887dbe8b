// tile, and expand, which tiles the axes of size 1.
#include "ops/core/axes.h"
#include "ops/core/descriptor.h"
#include "ops/layout/strided.h"

#include <inttypes.h>
#include <string.h>

enum { X, REPEATS, SHAPE = REPEATS };

// `shape` has the rank of x, and each of its sizes is a multiple of that of x.
static bool repeat_to(td_context *context, const td_tensor *x, const int64_t *shape, td_tensor *y) {
    *y = *x;
    if (!td_tensor_describe(context, x->dtype, x->rank, shape, y)) {
        return false;
    }
    if (y->count == x->count) {
        return true;
    }
    if (!td_tensor_new(context, x->dtype, x->rank, shape, y)) {
        return false;
    }
    td_strided copy = {.width = td_dtype_size(x->dtype), .to = y->data, .from = x->data};
    int64_t strides[TD_MAX_RANK];
    td_row_major_strides(x->rank, x->shape, strides);
    for (int axis = 0; axis < x->rank; axis++) {
        copy.axes[copy.rank++] = (td_strided_axis){.size = shape[axis] / x->shape[axis]};
        copy.axes[copy.rank++] = (td_strided_axis){.size = x->shape[axis], .from_stride = strides[axis]};
    }
    td_strided_pack(&copy);
    return td_strided_copy(context, &copy);
}

static bool check_not_negative(td_context *context, const td_argument *list) {
    for (int i = 0; i < list->length; i++) {
        if (list->list[i] < 0) {
            return td_invalid(context,
                              "%s[%d] is %" PRId64 " but must be at least 0; 1 leaves the axis alone",
                              list->name, i, list->list[i]);
        }
    }
    return true;
}

static bool tile(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    const td_argument *repeats = &node->arguments[REPEATS];
    if (repeats->length != x->rank) {
        return td_invalid(context, "`repeats` has length %d but `x` %s has rank %d", repeats->length,
                          td_tensor_shape_text(x).text, x->rank);
    }
    if (!check_not_negative(context, repeats)) {
        return false;
    }
    int64_t shape[TD_MAX_RANK] = {0};
    for (int axis = 0; axis < x->rank; axis++) {
        if (__builtin_mul_overflow(x->shape[axis], repeats->list[axis], &shape[axis])) {
            return td_fail(context, TD_TOO_LARGE,
                           "axis %d of `x` %s with %" PRId64
                           " repeats overflows 64 bits, which is beyond any max_memory",
                           axis, td_tensor_shape_text(x).text, repeats->list[axis]);
        }
    }
    return repeat_to(context, x, shape, results);
}

static bool expand(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    const td_argument *given = &node->arguments[SHAPE];
    if (given->length > TD_MAX_RANK) {
        return td_invalid(context, "`shape` has rank %d, above the limit of %d", given->length, TD_MAX_RANK);
    }
    if (!check_not_negative(context, given)) {
        return false;
    }
    td_tensor aligned = *x, target = {.rank = given->length};
    memcpy(target.shape, given->list, (size_t)target.rank * sizeof *target.shape);
    aligned.rank = TD_MAX(x->rank, given->length);
    int64_t shape[TD_MAX_RANK] = {0};
    for (int back = 0; back < aligned.rank; back++) {
        int64_t size = td_size_from_end(x, back);
        int64_t wanted = td_size_from_end(&target, back);
        if (size != wanted && size != 1 && wanted != 1) {
            return td_invalid(context,
                              "`x` %s does not broadcast with `shape` %s: on axis %d, %" PRId64
                              " and %" PRId64 " differ and neither is 1",
                              td_tensor_shape_text(x).text, td_list_text(given->length, given->list).text,
                              -1 - back, size, wanted);
        }
        aligned.shape[aligned.rank - 1 - back] = size;
        shape[aligned.rank - 1 - back] = size == 1 ? wanted : size;
    }
    return repeat_to(context, &aligned, shape, results);
}

const td_op td_op_tile = {
    .name = "tile",
    .summary = "Repeats the whole tensor along each axis.",
    .parameters = TD_PARAMETERS(TD_PARAMETER("x", TD_TENSOR, "Any tensor.", .dtypes = TD_ALL_DTYPES),
                                TD_PARAMETER("repeats", TD_LIST, "A count for each axis, at least 0.")),
    .results = TD_Y("Each size is that of x times its count."),
    .flags = TD_MOVES | TD_READS_IN_PLACE,
    .example_request = "{\"x\":[[1,2]],\"repeats\":[2,2]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,4],\"data\":[[1,2,1,2],[1,2,1,2]]}}",
    .run = tile,
};

const td_op td_op_expand = {
    .name = "expand",
    .summary = "Broadcasts a tensor against a shape.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "Any tensor.", .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER("shape", TD_LIST, "Sizes, lined up with the last axes of x. A 1 keeps the size of x.")),
    .results = TD_Y("x, with its axes of size 1 repeated."),
    .flags = TD_MOVES | TD_READS_IN_PLACE,
    .example_request = "{\"x\":[[1],[2]],\"shape\":[3]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,3],\"data\":[[1,1,1],[2,2,2]]}}",
    .run = expand,
};
