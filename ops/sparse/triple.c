#include "ops/sparse/triple.h"

#include <inttypes.h>

static const char *transposed_hint(bool looks_transposed) {
    return looks_transposed ? "; it looks transposed ([rank, entries], as PyTorch keeps it), so send its "
                              "transpose, [entries, rank]"
                            : "";
}

bool sparse_check_shape(td_context *context, const char *name, const td_argument *shape, int64_t least) {
    if (shape->length > TD_MAX_RANK) {
        return td_invalid(context, "`%s` has rank %d, above the limit of %d", name, shape->length,
                          TD_MAX_RANK);
    }
    for (int axis = 0; axis < shape->length; axis++) {
        if (shape->list[axis] < least) {
            return td_invalid(context, "`%s` %s has the negative dimension %" PRId64 " on axis %d%s", name,
                              td_list_text(shape->length, shape->list).text, shape->list[axis], axis,
                              least < 0 ? "; only -1 is inferred" : "");
        }
    }
    return true;
}

static bool read_flat(td_context *context, const char *prefix, const td_tensor *indices,
                      const td_argument *shape, td_sparse *array) {
    size_t rank = shape->present ? (size_t)shape->length : 1;
    size_t count = rank > 0 ? indices->count / rank : 0;
    if (count * rank != indices->count) {
        return td_invalid(context,
                          "`%sindices` is flat with %zu numbers, which do not make rows of %zu, the "
                          "rank of `shape` %s",
                          prefix, indices->count, rank, td_list_text(shape->length, shape->list).text);
    }
    *array = td_sparse_view(indices, count, (int)rank);
    return true;
}

static bool read_indices(td_context *context, const char *prefix, const td_tensor *indices,
                         const td_argument *shape, td_sparse *array) {
    if (indices->rank <= 1) {
        return read_flat(context, prefix, indices, shape, array);
    }
    if (indices->rank != 2) {
        return td_invalid(context, "`%sindices` has shape %s but must be [entries, rank] or a flat list",
                          prefix, td_tensor_shape_text(indices).text);
    }
    if (shape->present && indices->shape[1] != shape->length) {
        return td_invalid(context, "`%sindices` has shape %s but `shape` %s has rank %d%s", prefix,
                          td_tensor_shape_text(indices).text, td_list_text(shape->length, shape->list).text,
                          shape->length, transposed_hint(indices->shape[0] == shape->length));
    }
    if (indices->shape[1] > TD_MAX_RANK) {
        return td_invalid(context, "`%sindices` has shape %s, whose rank is above the limit of %d%s", prefix,
                          td_tensor_shape_text(indices).text, TD_MAX_RANK,
                          transposed_hint(indices->shape[0] <= TD_MAX_RANK));
    }
    *array = td_sparse_view(indices, (size_t)indices->shape[0], (int)indices->shape[1]);
    return true;
}

bool sparse_triple_read_pair(td_context *context, const char *prefix, const td_argument *pair,
                             const td_argument *shape, sparse_triple *triple) {
    const td_tensor *indices = &pair[SPARSE_INDICES].tensor;
    *triple = (sparse_triple){.shape = shape->present ? shape->list : NULL};
    if (!sparse_check_shape(context, "shape", shape, 0) ||
        !read_indices(context, prefix, indices, shape, &triple->indices)) {
        return false;
    }
    if (!pair[SPARSE_VALUES].present) {
        return true;
    }
    const td_tensor *values = &pair[SPARSE_VALUES].tensor;
    if (values->rank != 1 || values->count != triple->indices.count) {
        bool transposed = !shape->present && indices->rank == 2 && values->rank == 1 &&
                          values->shape[0] == indices->shape[1];
        return td_invalid(context,
                          "`%svalues` has shape %s but must be [%zu], one for each entry of `%sindices` %s%s",
                          prefix, td_tensor_shape_text(values).text, triple->indices.count, prefix,
                          td_tensor_shape_text(indices).text, transposed_hint(transposed));
    }
    triple->values = *values;
    return true;
}

bool sparse_triple_read(td_context *context, const td_argument *arguments, sparse_triple *triple) {
    return sparse_triple_read_pair(context, "", arguments, &arguments[SPARSE_SHAPE], triple);
}

bool sparse_triple_write(td_context *context, sparse_triple *triple, td_tensor *results) {
    results[SPARSE_INDICES] = td_sparse_tensor(&triple->indices);
    results[SPARSE_VALUES] = triple->values;
    int64_t rank = triple->indices.rank;
    return !triple->shape ||
           td_tensor_from(context, TD_INT64, 1, &rank, triple->shape, &results[SPARSE_SHAPE]);
}

bool sparse_triple_sort(td_context *context, sparse_triple *triple) {
    return td_sparse_sort_with_values(context, &triple->indices, triple->shape,
                                      triple->values.data ? &triple->values : NULL);
}

bool sparse_check_matrix(td_context *context, const td_argument *shape) {
    if (shape->length != 2) {
        return td_invalid(context,
                          "`shape` %s has rank %d but must have rank 2; sparse_reshape makes a matrix",
                          td_list_text(shape->length, shape->list).text, shape->length);
    }
    return sparse_check_shape(context, "shape", shape, 0);
}

bool sparse_matrix_read(td_context *context, const td_argument *arguments, sparse_triple *triple) {
    return sparse_check_matrix(context, &arguments[SPARSE_SHAPE]) &&
           sparse_triple_read(context, arguments, triple);
}
