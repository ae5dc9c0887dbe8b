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
    // A group has `group_rows` rows in the result and `span` in x.
    size_t group_rows;
    size_t span;
    // The slots of one group, where all groups have the same.
    size_t *shared;
    atomic_bool out_of_range;
} slice_copy;

// Rows of the result that stand at `slots` from `from` on.
typedef struct {
    const char *from;
    const size_t *slots;
    size_t count;
} found_rows;

// Finds up to `most` rows from `first` on, or none if an index is out of range. `room` holds one block.
static found_rows find_rows(slice_copy *copy, size_t first, size_t most, size_t *room) {
    const td_lookup *lookup = copy->lookup;
    size_t group_rows = copy->group_rows;
    size_t span = copy->span;
    size_t within = first % group_rows;
    const char *from = (const char *)lookup->x->data + first / group_rows * span * copy->row_bytes;
    if (copy->shared) {
        return (found_rows){from, copy->shared + within, TD_MIN(most, group_rows - within)};
    }
    size_t count = TD_MIN(most, TD_LOOKUP_BLOCK);
    if (!lookup->kernels->locate(&lookup->tuples, first, count, room)) {
        copy->out_of_range = true;
        return (found_rows){0};
    }
    for (size_t i = group_rows - within, base = span; i < count; base += span) {
        for (size_t end = TD_MIN(i + group_rows, count); i < end; i++) {
            room[i] += base;
        }
    }
    return (found_rows){from, room, count};
}

static void take_rows(void *argument, size_t begin, size_t end) {
    slice_copy *copy = argument;
    size_t room[TD_LOOKUP_BLOCK];
    while (begin < end) {
        found_rows rows = find_rows(copy, begin, end - begin, room);
        if (rows.count == 0) {
            return;
        }
        copy->lookup->kernels->take(copy->to + begin * copy->row_bytes, rows.from, rows.slots, rows.count,
                                    copy->row_bytes);
        begin += rows.count;
    }
}

static void take_elements(void *argument, size_t begin, size_t end) {
    slice_copy *copy = argument;
    const td_lookup *lookup = copy->lookup;
    if (!lookup->kernels->pick(&lookup->tuples, lookup->walk, begin, end - begin, copy->to, lookup->x->data,
                               copy->row_bytes)) {
        copy->out_of_range = true;
    }
}

// This copies parts of rows, where a row is longer than a piece.
static void take_bytes(void *argument, size_t begin, size_t end) {
    slice_copy *copy = argument;
    size_t room[TD_LOOKUP_BLOCK];
    while (begin < end) {
        found_rows row = find_rows(copy, begin / copy->row_bytes, 1, room);
        if (row.count == 0) {
            return;
        }
        size_t within = begin % copy->row_bytes;
        size_t bytes = TD_MIN(end - begin, copy->row_bytes - within);
        memcpy(copy->to + begin, row.from + *row.slots * copy->row_bytes + within, bytes);
        begin += bytes;
    }
}

// Short groups are joined, so that the kernel gets long runs.
static bool share_slots(td_context *context, slice_copy *copy) {
    size_t rows = copy->group_rows;
    size_t joined = TD_MIN(td_piece_count(TD_LOOKUP_BLOCK, rows), copy->lookup->groups);
    copy->shared = td_allocate(context, joined * rows, sizeof *copy->shared);
    if (!copy->shared || !td_lookup_locate_all(context, copy->lookup, copy->shared)) {
        return false;
    }
    for (size_t at = rows; at < joined * rows; at++) {
        copy->shared[at] = copy->shared[at - rows] + copy->span;
    }
    copy->group_rows *= joined;
    copy->span *= joined;
    return true;
}

bool td_lookup_take(td_context *context, const td_lookup *lookup, td_tensor *y) {
    if (!td_tensor_new(context, lookup->x->dtype, lookup->rank, lookup->shape, y)) {
        return false;
    }
    if (y->count == 0) {
        return td_lookup_locate_all(context, lookup, NULL);
    }
    size_t rows = y->count / lookup->row_length;
    slice_copy copy = {.lookup = lookup,
                       .to = y->data,
                       .row_bytes = lookup->row_length * td_dtype_size(y->dtype),
                       .group_rows = rows / lookup->groups,
                       .span = lookup->span};
    bool tuples_repeat = lookup->indices.count < rows * lookup->tuples.length;
    if (tuples_repeat && !share_slots(context, &copy)) {
        return false;
    }
    bool done = copy.row_bytes > PIECE_BYTES
                    ? td_parallel(context, td_tensor_bytes(y), PIECE_BYTES, take_bytes, &copy)
                    : td_parallel(context, rows, TD_MIN(PIECE_ROWS, PIECE_BYTES / copy.row_bytes),
                                  lookup->walk ? take_elements : take_rows, &copy);
    // A second pass goes in order, so that the error names the same index however the pieces ran.
    return done && (!copy.out_of_range || td_lookup_locate_all(context, lookup, NULL));
}
