#include "ops/sparse/triple.h"

#include <inttypes.h>

enum { NEW_INDICES = SPARSE_TRIPLE, NEW_VALUES, MAX_INDICES };

static bool check_room(td_context *context, const td_argument *limit, size_t old_count, size_t new_count) {
    if (limit->present && limit->integer < 0) {
        return td_invalid(context, "`max_indices` is %" PRId64 " but must be at least 0", limit->integer);
    }
    if (limit->present && old_count + new_count > (size_t)limit->integer) {
        return td_invalid(context,
                          "%zu entries and %zu new ones make %zu, more than `max_indices` (%" PRId64 ")",
                          old_count, new_count, old_count + new_count, limit->integer);
    }
    return true;
}

static bool add_entries(td_context *context, sparse_triple *all, const sparse_triple *part) {
    char *values_end = (char *)all->values.data + all->indices.count * td_dtype_size(all->values.dtype);
    return td_copy(context, values_end, part->values.data, td_tensor_bytes(&part->values)) &&
           td_sparse_append(context, &all->indices, part->indices.rows, part->indices.count);
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    sparse_triple old, added;
    if (!sparse_triple_read(context, node->arguments, &old) ||
        !sparse_triple_read_pair(context, "new_", &node->arguments[NEW_INDICES],
                                 &node->arguments[SPARSE_SHAPE], &added) ||
        !check_room(context, &node->arguments[MAX_INDICES], old.indices.count, added.indices.count) ||
        !td_sparse_validate(context, &old.indices, "`indices`", old.shape) ||
        !td_sparse_validate(context, &added.indices, "`new_indices`", old.shape)) {
        return false;
    }
    // Every entry has a value in memory, so the sum cannot overflow.
    int64_t total = (int64_t)(old.indices.count + added.indices.count);
    sparse_triple all = {.shape = old.shape};
    return td_sparse_new(context, (size_t)total, old.indices.rank, &all.indices) &&
           td_tensor_new(context, old.values.dtype, 1, &total, &all.values) &&
           add_entries(context, &all, &old) && add_entries(context, &all, &added) &&
           sparse_triple_write(context, &all, results);
}

const td_op td_op_sparse_append = {
    .name = "sparse_append",
    .summary = "Adds entries after those of a sparse tensor, without sorting or merging them.",
    .parameters = TD_PARAMETERS(
        {SPARSE_INDICES_FIELDS}, {SPARSE_VALUES_FIELDS, .dtypes = TD_ALL_DTYPES, .typing = TD_SHARED_DTYPE},
        {SPARSE_SHAPE_FIELDS},
        TD_PARAMETER("new_indices", TD_TENSOR, "The new entries' coordinates, in the form of indices.",
                     .typing = TD_INDEX_DTYPE),
        TD_PARAMETER("new_values", TD_TENSOR, "One value for each new entry, in the dtype of values.",
                     .typing = TD_SHARED_DTYPE, .dtypes = TD_ALL_DTYPES, .is_list = true),
        TD_PARAMETER("max_indices", TD_INTEGER,
                     "The most entries that the result may have. More is an error.", .optional = true)),
    .results = TD_RESULTS(SPARSE_TRIPLE_RESULTS),
    .flags = TD_MOVES,
    .example_request = "{\"indices\":[[1,2]],\"values\":[1.5],\"shape\":[2,3],"
                       "\"new_indices\":[[0,1]],\"new_values\":[2.5]}",
    .example_reply = "{\"indices\":{\"dtype\":\"int64\",\"shape\":[2,2],\"data\":[[1,2],[0,1]]},"
                     "\"values\":{\"dtype\":\"float64\",\"shape\":[2],\"data\":[1.5,2.5]},"
                     "\"shape\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[2,3]}}",
    .run = run,
};
