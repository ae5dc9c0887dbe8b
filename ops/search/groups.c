#include "ops/search/groups.h"

#include "ops/search/merge_sort.h"
#include "ops/search/slices.h"
#include "ops/sparse/entries.h"
#include "tensord/strings.h"

#define PIECE ((size_t)1 << 15)

// The slices, as the rows of a matrix.
typedef struct {
    const td_context *context;
    td_tensor x;
    size_t columns;
    // For numbers, a key for each element.
    int64_t *keys;
    // The radix sort moves the keys, while the merge sort changes only `order`.
    bool keys_are_sorted;
    const int64_t *order;
    td_compare_fn *compare;
    // 1 where a group starts.
    uint8_t *heads;
} row_set;

static int compare_keys(const void *items, size_t one, size_t other) {
    const row_set *rows = items;
    const int64_t *a = rows->keys + one * rows->columns, *b = rows->keys + other * rows->columns;
    for (size_t at = 0; at < rows->columns; at++) {
        if (a[at] != b[at]) {
            return a[at] < b[at] ? -1 : 1;
        }
    }
    return 0;
}

// Many elements can refer to one long string, so the tensor's size does not bound this loop's time.
static int compare_strings(const void *items, size_t one, size_t other) {
    const row_set *rows = items;
    for (size_t at = 0; at < rows->columns && !td_is_cancelled(rows->context); at++) {
        td_string a = td_string_at(&rows->x, one * rows->columns + at);
        td_string b = td_string_at(&rows->x, other * rows->columns + at);
        int sign = a.data == b.data ? 0 : memcmp(a.data, b.data, TD_MIN(a.size, b.size));
        if (sign != 0 || a.size != b.size) {
            return sign != 0 ? sign : a.size < b.size ? -1 : 1;
        }
    }
    return 0;
}

static bool bring_to_front(td_context *context, const td_tensor *x, int axis, td_tensor *moved) {
    if (x->count == 0 || td_around_axis(x, axis).outer == 1) {
        *moved = *x;
        return true;
    }
    int axes[TD_MAX_RANK] = {axis};
    for (int place = 1; place < x->rank; place++) {
        axes[place] = place <= axis ? place - 1 : place;
    }
    return td_tensor_permute(context, x, axes, moved);
}

static bool sort_rows(td_context *context, row_set *rows, td_tensor *order) {
    if (rows->x.dtype == TD_STRING) {
        rows->compare = compare_strings;
        return td_merge_sort(context, compare_strings, rows, order->data, order->count);
    }
    rows->compare = compare_keys;
    td_tensor keys;
    if (!td_rising_keys(context, &rows->x, &keys)) {
        return false;
    }
    rows->keys = keys.data;
    if (rows->columns == 0 || rows->columns > TD_MAX_RANK) {
        return td_merge_sort(context, compare_keys, rows, order->data, order->count);
    }
    td_sparse array = {
        .rank = (int)rows->columns, .count = order->count, .max_indices = order->count, .rows = rows->keys};
    rows->keys_are_sorted = true;
    bool sorted = td_sparse_sort_with_values(context, &array, NULL, order);
    rows->keys = array.rows;
    return sorted;
}

static void mark_heads(void *argument, size_t begin, size_t end) {
    const row_set *rows = argument;
    for (size_t i = begin; i < end; i++) {
        rows->heads[i] = i == 0 || (rows->keys_are_sorted ? compare_keys(rows, i - 1, i)
                                                          : rows->compare(rows, (size_t)rows->order[i - 1],
                                                                          (size_t)rows->order[i]));
    }
}

static bool find_starts(td_context *context, row_set *rows, td_groups *groups) {
    td_tensor heads;
    if (!td_tensor_new(context, TD_BOOL, 1, groups->order.shape, &heads)) {
        return false;
    }
    rows->heads = heads.data;
    rows->order = groups->order.data;
    if (!td_parallel(context, heads.count, PIECE / (rows->columns + 1) + 1, mark_heads, rows) ||
        !td_keep_going(context)) {
        return false;
    }
    td_free(context, rows->keys);
    td_nonzero found;
    if (!td_nonzero_find(context, &heads, &found) ||
        !td_nonzero_coordinates(context, &found, &heads, TD_INT64, &groups->starts)) {
        return false;
    }
    groups->starts.rank = 1;
    return true;
}

bool td_groups_find(td_context *context, const td_tensor *x, int axis, td_groups *groups) {
    size_t count = (size_t)x->shape[axis];
    row_set rows = {.context = context, .columns = count ? x->count / count : 0};
    return bring_to_front(context, x, axis, &rows.x) &&
           td_tensor_new(context, TD_INT64, 1, &x->shape[axis], &groups->order) &&
           td_parallel(context, count, PIECE, sparse_number_entries, groups->order.data) &&
           sort_rows(context, &rows, &groups->order) && find_starts(context, &rows, groups);
}

typedef struct {
    const td_groups *groups;
    const int64_t *labels;
    int64_t *labelled;
} labelling;

static size_t group_at(const td_tensor *starts, size_t place) {
    size_t group = 0;
    for (size_t left = starts->count; left > 1; left -= left / 2) {
        group += ((const int64_t *)starts->data)[group + left / 2] <= (int64_t)place ? left / 2 : 0;
    }
    return group;
}

static void label_slices(void *argument, size_t begin, size_t end) {
    const labelling *job = argument;
    const int64_t *order = job->groups->order.data, *starts = job->groups->starts.data;
    size_t group = group_at(&job->groups->starts, begin), last = job->groups->starts.count - 1;
    for (size_t place = begin; place < end; place++) {
        group += group < last && starts[group + 1] == (int64_t)place;
        job->labelled[order[place]] = job->labels ? job->labels[group] : (int64_t)group;
    }
}

bool td_groups_label(td_context *context, const td_groups *groups, const int64_t *labels,
                     td_tensor *labelled) {
    return td_tensor_new(context, TD_INT64, 1, groups->order.shape, labelled) &&
           td_parallel(context, labelled->count, PIECE, label_slices,
                       &(labelling){groups, labels, labelled->data});
}
