// Copies the slices that a lookup picks.
#include "ops/index/lookup.h"

#include <string.h>

#define PIECE_BYTES ((size_t)1 << 18)
// Each row may miss the cache, so a piece of short rows is limited by their number.
#define PIECE_ROWS ((size_t)1 << 15)

typedef struct {
    const td_lookup *lookup;
    char *to;
    size_t row_bytes;
    size_t group_rows;
    // The slots of one group, where all groups have the same.
    size_t *shared;
    atomic_bool out_of_range;
} taking;

// The rows of `x` for `count` rows of the result.
static bool find_rows(taking *work, size_t first, size_t count, size_t *slots) {
    const td_lookup *lookup = work->lookup;
    const size_t *shared = work->shared;
    if (!shared && !lookup->kernels->locate(&lookup->tuples, first, count, slots)) {
        work->out_of_range = true;
        return false;
    }
    if (lookup->groups == 1) {
        return true;
    }
    size_t group_rows = work->group_rows;
    size_t span = lookup->span;
    size_t base = first / group_rows * span;
    for (size_t i = 0, within = first % group_rows; i < count; i++) {
        slots[i] = base + (shared ? shared[within] : slots[i]);
        if (++within == group_rows) {
            within = 0;
            base += span;
        }
    }
    return true;
}

static void take_rows(void *argument, size_t begin, size_t end) {
    taking *work = argument;
    size_t slots[TD_LOOKUP_BLOCK];
    for (size_t first = begin; first < end; first += TD_LOOKUP_BLOCK) {
        size_t count = TD_MIN(TD_LOOKUP_BLOCK, end - first);
        if (!find_rows(work, first, count, slots)) {
            return;
        }
        work->lookup->kernels->take(work->to + first * work->row_bytes, work->lookup->x->data, slots, count,
                                    work->row_bytes);
    }
}

// For rows that are longer than a piece.
static void take_bytes(void *argument, size_t begin, size_t end) {
    taking *work = argument;
    const char *from = work->lookup->x->data;
    size_t slot;
    while (begin < end && find_rows(work, begin / work->row_bytes, 1, &slot)) {
        size_t within = begin % work->row_bytes;
        size_t bytes = TD_MIN(end - begin, work->row_bytes - within);
        memcpy(work->to + begin, from + slot * work->row_bytes + within, bytes);
        begin += bytes;
    }
}

bool td_lookup_take(td_context *context, const td_lookup *lookup, td_tensor *y) {
    if (!td_tensor_new(context, lookup->x->dtype, lookup->rank, lookup->shape, y)) {
        return false;
    }
    if (y->count == 0) {
        return td_lookup_locate_all(context, lookup, NULL);
    }
    size_t rows = y->count / lookup->row_length;
    taking work = {.lookup = lookup,
                   .to = y->data,
                   .row_bytes = lookup->row_length * td_dtype_size(y->dtype),
                   .group_rows = rows / lookup->groups};
    if (lookup->indices.count < rows * lookup->tuples.length) {
        work.shared = td_allocate(context, work.group_rows, sizeof *work.shared);
        if (!work.shared || !td_lookup_locate_all(context, lookup, work.shared)) {
            return false;
        }
    }
    bool done =
        work.row_bytes > PIECE_BYTES
            ? td_parallel(context, td_tensor_bytes(y), PIECE_BYTES, take_bytes, &work)
            : td_parallel(context, rows, TD_MIN(PIECE_ROWS, PIECE_BYTES / work.row_bytes), take_rows, &work);
    // A second pass, in order, names the same index however the pieces ran.
    return done && (!work.out_of_range || td_lookup_locate_all(context, lookup, NULL));
}
