#include "ops/kernels/sparse_remap.h"

#include "ops/sparse/entries.h"

#include <inttypes.h>
#include <string.h>

enum { NEW_SHAPE = SPARSE_TRIPLE };

static bool dense_size(td_context *context, const char *name, int rank, const int64_t *shape, int64_t *size) {
    return td_shape_count(rank, shape, size) ||
           td_invalid(context, "the dense size of `%s` %s does not fit int64", name,
                      td_list_text(rank, shape).text);
}

static bool infer_axis(td_context *context, const td_argument *given, int axis, int64_t size,
                       int64_t *shape) {
    td_shape_text text = td_list_text(given->length, given->list);
    int64_t known;
    shape[axis] = 1;
    bool fits = td_shape_count(given->length, shape, &known);
    if (fits && known == 0) {
        return td_invalid(
            context, "the -1 in `new_shape` %s is ambiguous beside a 0; write that dimension out", text.text);
    }
    if (size > 0 && (!fits || size % known != 0)) {
        return td_invalid(
            context,
            "the -1 in `new_shape` %s cannot be inferred: the product of the other dimensions does "
            "not divide the dense size, %" PRId64,
            text.text, size);
    }
    shape[axis] = size > 0 ? size / known : 0;
    return true;
}

static bool resolve_shape(td_context *context, const sparse_triple *old, int64_t size,
                          const td_argument *given, int64_t *shape) {
    int64_t new_size;
    int unknown = -1;
    for (int axis = 0; axis < given->length; axis++) {
        shape[axis] = given->list[axis];
        if (shape[axis] == -1 && unknown >= 0) {
            return td_invalid(context,
                              "`new_shape` %s has -1 on axes %d and %d, but only one can be inferred",
                              td_list_text(given->length, given->list).text, unknown, axis);
        }
        unknown = shape[axis] == -1 ? axis : unknown;
    }
    if ((unknown >= 0 && !infer_axis(context, given, unknown, size, shape)) ||
        !dense_size(context, "new_shape", given->length, shape, &new_size)) {
        return false;
    }
    return size == new_size ||
           td_invalid(context, "`shape` %s has %" PRId64 " elements but `new_shape` %s has %" PRId64,
                      td_list_text(old->indices.rank, old->shape).text, size,
                      td_list_text(given->length, shape).text, new_size);
}

static bool remap(td_context *context, const sparse_triple *old, int64_t size, int rank, const int64_t *shape,
                  td_sparse *moved) {
    const td_sparse *from = &old->indices;
    if (!sparse_rows_new(context, from->count, rank, moved)) {
        return false;
    }
    sparse_remap mapping = {.from = from, .old_shape = old->shape, .size = size, .to = moved->rows};
    td_unravel_prepare(&mapping.new_shape, rank, shape);
    size_t grain = sparse_rows_in(SPARSE_PIECE, from->rank + rank);
    return td_parallel(context, from->count, grain, sparse_remap_kernels(context)->remap, &mapping) &&
           (!mapping.outside || td_sparse_validate(context, from, "`indices`", old->shape));
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    sparse_triple old;
    int64_t size, shape[TD_MAX_RANK];
    if (!sparse_triple_read(context, node->arguments, &old) ||
        !sparse_check_shape(context, "new_shape", &node->arguments[NEW_SHAPE], -1) ||
        !dense_size(context, "shape", old.indices.rank, old.shape, &size) ||
        !resolve_shape(context, &old, size, &node->arguments[NEW_SHAPE], shape)) {
        return false;
    }
    int rank = node->arguments[NEW_SHAPE].length;
    sparse_triple reshaped = {old.indices, old.values, shape};
    bool unchanged = rank == old.indices.rank && memcmp(shape, old.shape, (size_t)rank * sizeof *shape) == 0;
    bool moved = unchanged ? td_sparse_validate(context, &old.indices, "`indices`", shape)
                           : remap(context, &old, size, rank, shape, &reshaped.indices);
    return moved && sparse_triple_write(context, &reshaped, results);
}

const td_op td_op_sparse_reshape = {
    .name = "sparse_reshape",
    .summary = "Gives a sparse tensor another shape of the same dense size: the same entries, in the same "
               "order, at their new coordinates.",
    .parameters = TD_PARAMETERS(
        {SPARSE_INDICES_FIELDS}, {SPARSE_VALUES_FIELDS, .dtypes = TD_ALL_DTYPES, .optional = true},
        {SPARSE_SHAPE_FIELDS},
        TD_PARAMETER("new_shape", TD_LIST,
                     "The shape wanted. One -1 is inferred, except beside a 0, and 0 means 0.")),
    .results = TD_RESULTS(SPARSE_TRIPLE_RESULTS),
    .flags = TD_MOVES,
    .example_request = "{\"indices\":[[0,2],[1,1]],\"values\":[10,20],\"shape\":[2,3],\"new_shape\":[3,-1]}",
    .example_reply = "{\"indices\":{\"dtype\":\"int64\",\"shape\":[2,2],\"data\":[[1,0],[2,0]]},"
                     "\"values\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[10,20]},"
                     "\"shape\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[3,2]}}",
    .run = run,
};
