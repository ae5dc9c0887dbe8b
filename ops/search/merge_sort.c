#include "ops/search/merge_sort.h"

#define PIECE ((size_t)1 << 13)

// Merges each pair of sorted runs of `width` items into one run.
typedef struct {
    const td_context *context;
    td_compare_fn *compare;
    const void *items;
    int64_t *from, *to;
    size_t width;
} merge_pass;

static void merge_pair(const merge_pass *pass, size_t begin, size_t middle, size_t end) {
    const int64_t *from = pass->from;
    size_t left = begin, right = middle;
    for (size_t at = begin; at < end && !td_is_cancelled(pass->context); at++) {
        bool takes_left = right == end || (left < middle && pass->compare(pass->items, (size_t)from[left],
                                                                          (size_t)from[right]) <= 0);
        pass->to[at] = from[takes_left ? left++ : right++];
    }
}

static void merge_pairs(void *argument, size_t begin, size_t end) {
    const merge_pass *pass = argument;
    for (size_t first = begin; first < end; first += 2 * pass->width) {
        merge_pair(pass, first, TD_MIN(first + pass->width, end), TD_MIN(first + 2 * pass->width, end));
    }
}

bool td_merge_sort(td_context *context, td_compare_fn *compare, const void *items, int64_t *order,
                   size_t count) {
    int64_t *spare = td_allocate(context, count, sizeof *spare);
    if (!spare) {
        return false;
    }
    merge_pass pass = {context, compare, items, order, spare, 1};
    while (pass.width < count) {
        if (!td_parallel(context, count, TD_MAX(PIECE, 2 * pass.width), merge_pairs, &pass) ||
            !td_keep_going(context)) {
            return false;
        }
        pass = (merge_pass){context, compare, items, pass.to, pass.from, 2 * pass.width};
    }
    bool done = pass.from == order || td_copy(context, order, spare, count * sizeof *order);
    td_free(context, spare);
    return done;
}
