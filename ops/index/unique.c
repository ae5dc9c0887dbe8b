#include "ops/core/axes.h"
#include "ops/core/descriptor.h"
#include "ops/index/lookup.h"
#include "ops/search/groups.h"
#include "ops/sparse/entries.h"

enum { X, AXIS, SORTED };
enum { Y, INDICES, INVERSE_INDICES, COUNTS };

#define PIECE ((size_t)1 << 15)

typedef struct {
    td_groups groups;
    // The group at each place of the results, and the place of each group. Both are NULL for sorted results.
    const int64_t *group_at;
    int64_t *place_of;
    int64_t *indices;
    int64_t *counts;
} group_list;

static void describe_groups(void *argument, size_t begin, size_t end) {
    const group_list *list = argument;
    const int64_t *order = list->groups.order.data, *starts = list->groups.starts.data;
    for (size_t place = begin; place < end; place++) {
        size_t group = list->group_at ? (size_t)list->group_at[place] : place;
        bool is_last = group + 1 == list->groups.starts.count;
        list->indices[place] = order[starts[group]];
        list->counts[place] =
            (is_last ? (int64_t)list->groups.order.count : starts[group + 1]) - starts[group];
        if (list->place_of) {
            list->place_of[group] = (int64_t)place;
        }
    }
}

static bool list_by_first_occurrence(td_context *context, const td_tensor *indices, group_list *list) {
    size_t count = indices->count;
    td_sparse firsts = td_sparse_view(indices, count, 1);
    td_tensor numbers;
    if (!td_tensor_new(context, TD_INT64, 1, indices->shape, &numbers) ||
        !td_parallel(context, count, PIECE, sparse_number_entries, numbers.data) ||
        !td_sparse_sort_with_values(context, &firsts, NULL, &numbers)) {
        return false;
    }
    list->group_at = numbers.data;
    list->place_of = td_allocate(context, count, sizeof *list->place_of);
    return list->place_of && td_parallel(context, count, PIECE, describe_groups, list);
}

static bool find_unique(td_context *context, const td_tensor *x, int axis, bool sorted, td_tensor *results) {
    group_list list = {0};
    if (!td_groups_find(context, x, axis, &list.groups) ||
        !td_tensor_new(context, TD_INT64, 1, list.groups.starts.shape, &results[INDICES]) ||
        !td_tensor_new(context, TD_INT64, 1, list.groups.starts.shape, &results[COUNTS])) {
        return false;
    }
    list.indices = results[INDICES].data;
    list.counts = results[COUNTS].data;
    td_lookup lookup;
    return td_parallel(context, list.groups.starts.count, PIECE, describe_groups, &list) &&
           (sorted || list_by_first_occurrence(context, &results[INDICES], &list)) &&
           td_groups_label(context, &list.groups, list.place_of, &results[INVERSE_INDICES]) &&
           td_lookup_along(context, x, &results[INDICES], axis, &lookup) &&
           td_lookup_take(context, &lookup, &results[Y]);
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_argument *arguments = node->arguments;
    td_tensor x = td_with_an_axis(&arguments[X].tensor);
    int axis = 0;
    if (!arguments[AXIS].present) {
        x.rank = 1;
        x.shape[0] = (int64_t)x.count;
    } else if (!td_axis_resolve(context, "axis", arguments[AXIS].integer, x.rank, &axis)) {
        return false;
    }
    return find_unique(context, &x, axis, arguments[SORTED].integer, results);
}

const td_op td_op_unique = {
    .name = "unique",
    .summary = "The distinct elements, or the distinct slices of one axis. All NaNs count as one.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "Any tensor.", .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER("axis", TD_INTEGER, "The axis whose slices are compared. Without it, x is flattened.",
                     .optional = true),
        TD_PARAMETER("sorted", TD_BOOLEAN, "False lists them in the order in which they first occur.",
                     .fallback = "true")),
    .results = TD_RESULTS(
        TD_RESULT("y", "The first occurrence of each."),
        TD_RESULT("indices", "For each of y, its int64 index in x.", .dtypes = TD_SET(TD_INT64)),
        TD_RESULT("inverse_indices", "For each of x, its int64 index in y, as a list.",
                  .dtypes = TD_SET(TD_INT64)),
        TD_RESULT("counts", "For each of y, how often it occurs, as int64.", .dtypes = TD_SET(TD_INT64))),
    .flags = TD_MOVES,
    .example_request = "{\"x\":[7,2,7,7]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[2,7]},"
                     "\"indices\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[1,0]},"
                     "\"inverse_indices\":{\"dtype\":\"int64\",\"shape\":[4],\"data\":[1,0,1,1]},"
                     "\"counts\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[1,3]}}",
    .run = run,
};
