#include "ops/core/descriptor.h"
#include "ops/search/slices.h"
#include "tensord/sparse.h"

enum { SORTED, X, SIDE };
enum { LEFT, RIGHT };

#define PIECE ((size_t)1 << 14)
// This many searches take each step together, so that their cache misses overlap.
#define BATCH 64

typedef struct {
    // The keys of `sorted`.
    const int64_t *bounds;
    size_t count;
    bool passes_equals;
    // It holds the keys of x, and each is replaced by its place.
    int64_t *y;
} key_search;

TD_INLINE void search_batch(const key_search *search, int64_t *keys, size_t count, bool passes_equals) {
    const int64_t *bounds = search->bounds;
    size_t places[BATCH] = {0};
    // Each place is among the `left` from `places[i]` on.
    for (size_t left = search->count + 1; left > 1; left -= left / 2) {
        size_t half = left / 2;
        for (size_t i = 0; i < count; i++) {
            int64_t bound = bounds[places[i] + half - 1];
            places[i] += half & -(size_t)(passes_equals ? bound <= keys[i] : bound < keys[i]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        keys[i] = (int64_t)places[i];
    }
}

static void search_keys(void *argument, size_t begin, size_t end) {
    const key_search *search = argument;
    for (size_t first = begin; first < end; first += BATCH) {
        if (search->passes_equals) {
            search_batch(search, search->y + first, TD_MIN(BATCH, end - first), true);
        } else {
            search_batch(search, search->y + first, TD_MIN(BATCH, end - first), false);
        }
    }
}

static bool check_order(td_context *context, const td_tensor *bounds) {
    td_sparse rows = td_sparse_view(bounds, bounds->count, 1);
    size_t at = 0;
    unsigned descends;
    return td_sparse_find(context, &rows, NULL, TD_ROW_DESCENDS, &at, &descends) &&
           (!descends || td_invalid(context, "`sorted`[%zu] belongs before `sorted`[%zu]; order it with sort",
                                    at, at - 1));
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_tensor *sorted = &node->arguments[SORTED].tensor;
    if (sorted->rank != 1) {
        return td_invalid(context, "`sorted` has shape %s but must be a list",
                          td_tensor_shape_text(sorted).text);
    }
    td_tensor bounds;
    if (!td_rising_keys(context, sorted, &bounds) || !check_order(context, &bounds) ||
        !td_rising_keys(context, &node->arguments[X].tensor, y)) {
        return false;
    }
    key_search search = {bounds.data, bounds.count, node->arguments[SIDE].integer == RIGHT, y->data};
    return td_parallel(context, y->count, PIECE, search_keys, &search);
}

const td_op td_op_searchsorted = {
    .name = "searchsorted",
    .summary = "The index at which each element would go into a sorted list.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("sorted", TD_TENSOR, "A list that never descends, with any NaNs last.",
                     .typing = TD_SHARED_DTYPE, .is_list = true),
        TD_PARAMETER("x", TD_TENSOR, "The elements to place, in any shape.", .typing = TD_SHARED_DTYPE),
        TD_PARAMETER("side", TD_WORD, "The side of its equals on which an element goes.",
                     .words = (const char *const[]){[LEFT] = "left", [RIGHT] = "right", NULL},
                     .fallback = "\"left\"")),
    .results = TD_Y("The int64 indices, in the shape of x.", .dtypes = TD_SET(TD_INT64)),
    .flags = TD_COMPARES,
    .example_request = "{\"sorted\":[10,20,30],\"x\":[5,20,25,99]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[4],\"data\":[0,1,2,3]}}",
    .run = run,
};
