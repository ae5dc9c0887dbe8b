#include "ops/index/lookup.h"

#include "ops/core/axes.h"

#include <inttypes.h>
#include <string.h>

static size_t product(const td_tensor *x, int begin, int end) {
    size_t count = 1;
    for (int axis = begin; axis < end; axis++) {
        count *= (size_t)x->shape[axis];
    }
    return count;
}

static void append_axes(td_lookup *lookup, const td_tensor *from, int begin, int end) {
    for (int axis = begin; axis < end; axis++) {
        lookup->shape[lookup->rank++] = from->shape[axis];
    }
}

// The axes of `indices` from `begin` to `end` take the place of the `length` axes of `x` from `axis` on.
static bool prepare(td_context *context, const td_tensor *x, const td_tensor *indices, int axis, int length,
                    int begin, int end, td_lookup *lookup) {
    int rank = x->rank - length + end - begin;
    if (rank > TD_MAX_RANK) {
        return td_invalid(context, "`x` of rank %d and `indices` of rank %d give rank %d, but the most is %d",
                          x->rank, indices->rank, rank, TD_MAX_RANK);
    }
    *lookup = (td_lookup){.x = x,
                          .axis = axis,
                          .kernels = lookup_kernels(context),
                          .groups = product(x, 0, axis),
                          .span = product(x, axis, axis + length),
                          .row_length = product(x, axis + length, x->rank)};
    append_axes(lookup, x, 0, axis);
    append_axes(lookup, indices, begin, end);
    append_axes(lookup, x, axis + length, x->rank);
    td_dtype dtype = indices->dtype == TD_INT32 ? TD_INT32 : TD_INT64;
    if (!td_tensor_convert(context, "`indices`", indices, dtype, &lookup->indices)) {
        return false;
    }
    lookup->tuples =
        (lookup_tuples){lookup->indices.data, td_dtype_size(dtype), (size_t)length, x->shape + axis};
    return true;
}

bool td_lookup_along(td_context *context, const td_tensor *x, const td_tensor *indices, int axis,
                     td_lookup *lookup) {
    return prepare(context, x, indices, axis, 1, 0, indices->rank, lookup);
}

static bool check_batch(td_context *context, const td_tensor *x, const td_tensor *indices,
                        int64_t batch_dims) {
    int most = TD_MAX(TD_MIN(x->rank, indices->rank) - 1, 0);
    if (batch_dims < 0 || batch_dims > most) {
        return td_invalid(context,
                          "`batch_dims` is %" PRId64 " but must be from 0 to %d for `x` %s and `indices` %s",
                          batch_dims, most, td_tensor_shape_text(x).text, td_tensor_shape_text(indices).text);
    }
    if (memcmp(x->shape, indices->shape, (size_t)batch_dims * sizeof *x->shape) != 0) {
        return td_invalid(context,
                          "`x` %s and `indices` %s must agree on their first `batch_dims` = %" PRId64 " axes",
                          td_tensor_shape_text(x).text, td_tensor_shape_text(indices).text, batch_dims);
    }
    return true;
}

bool td_lookup_tuples(td_context *context, const td_tensor *x, const td_tensor *indices, int64_t batch_dims,
                      td_lookup *lookup) {
    // A lone number can only be a tuple of one coordinate.
    td_tensor tuple = *indices;
    tuple.rank = 1;
    tuple.shape[0] = 1;
    indices = indices->rank == 0 ? &tuple : indices;
    if (!check_batch(context, x, indices, batch_dims)) {
        return false;
    }
    int axis = (int)batch_dims;
    int64_t length = indices->shape[indices->rank - 1];
    if (length > x->rank - axis) {
        return td_invalid(
            context,
            "`indices` %s has %" PRId64 " coordinates in its last axis, but `x` %s has %d to index; "
            "give one row for each point",
            td_tensor_shape_text(indices).text, length, td_tensor_shape_text(x).text, x->rank - axis);
    }
    return prepare(context, x, indices, axis, (int)length, axis, indices->rank - 1, lookup);
}

static bool check_other_axes(td_context *context, const td_tensor *x, const td_tensor *indices, int axis) {
    if (indices->rank != x->rank) {
        return td_invalid(context, "`indices` %s must have the rank of `x` %s",
                          td_tensor_shape_text(indices).text, td_tensor_shape_text(x).text);
    }
    for (int other = 0; other < x->rank; other++) {
        if (other != axis && indices->shape[other] > x->shape[other]) {
            return td_invalid(context, "`indices` %s is longer than `x` %s on axis %d, but `axis` is %d",
                              td_tensor_shape_text(indices).text, td_tensor_shape_text(x).text, other, axis);
        }
    }
    return true;
}

// Axes that continue each other are joined, so that the kernel gets long runs.
static void plan_walk(const td_tensor *x, const td_tensor *indices, int axis, lookup_walk *walk) {
    *walk = (lookup_walk){.rank = 1, .sizes = {1}, .stride = product(x, axis + 1, x->rank)};
    size_t stride = 1;
    for (int other = x->rank - 1; other >= 0; stride *= (size_t)x->shape[other--]) {
        size_t size = (size_t)indices->shape[other], step = other == axis ? 0 : stride;
        int last = walk->rank - 1;
        if (size == 1 || step == walk->sizes[last] * walk->steps[last]) {
            walk->sizes[last] *= size;
        } else {
            walk->rank += walk->sizes[last] != 1;
            walk->sizes[walk->rank - 1] = size;
            walk->steps[walk->rank - 1] = step;
        }
    }
}

bool td_lookup_elements(td_context *context, const td_tensor *x, const td_tensor *indices, int64_t axis,
                        td_lookup *lookup) {
    struct {
        td_tensor x;
        lookup_walk walk;
    } *kept = td_allocate(context, 1, sizeof *kept);
    if (!kept) {
        return false;
    }
    kept->x = td_with_an_axis(x);
    td_tensor picks = td_with_an_axis(indices);
    int along;
    if (!td_axis_resolve(context, "axis", axis, kept->x.rank, &along) ||
        !check_other_axes(context, &kept->x, &picks, along) ||
        !prepare(context, &kept->x, &picks, along, 1, 0, 0, lookup)) {
        return false;
    }
    plan_walk(&kept->x, &picks, along, &kept->walk);
    lookup->walk = &kept->walk;
    lookup->groups = lookup->row_length = 1;
    lookup->span = x->count;
    lookup->rank = 0;
    append_axes(lookup, indices, 0, indices->rank);
    return true;
}

bool td_lookup_locate(td_context *context, const td_lookup *lookup, size_t first, size_t count,
                      size_t *slots) {
    const lookup_tuples *tuples = &lookup->tuples;
    if (td_lookup_find(lookup, first, count, slots)) {
        return true;
    }
    for (size_t at = first * tuples->length;; at++) {
        int64_t index =
            tuples->width == 4 ? ((const int32_t *)tuples->items)[at] : ((const int64_t *)tuples->items)[at];
        int axis = lookup->axis + (int)(at % tuples->length);
        int64_t size = lookup->x->shape[axis];
        if (index < -size || index >= size) {
            return td_invalid(
                context, "`indices`%s is %" PRId64 ", out of range for axis %d of `x`, of size %" PRId64,
                lookup->indices.rank ? td_position_text(&lookup->indices, at).text : "", index, axis, size);
        }
    }
}

bool td_lookup_locate_all(td_context *context, const td_lookup *lookup, size_t *slots) {
    size_t total = lookup->indices.count ? lookup->indices.count / lookup->tuples.length : 0;
    size_t unwanted[TD_LOOKUP_BLOCK];
    for (size_t first = 0; first < total; first += TD_LOOKUP_BLOCK) {
        size_t count = TD_MIN(TD_LOOKUP_BLOCK, total - first);
        if (!td_keep_going(context) ||
            !td_lookup_locate(context, lookup, first, count, slots ? slots + first : unwanted)) {
            return false;
        }
    }
    return true;
}
