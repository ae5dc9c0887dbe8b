// A tensor's elements as JSON. The text's size is unknown until it is printed, so a large tensor goes in
// waves: pieces print side by side into slots of a scratch buffer, then move to memory of the exact size.
#include "server/formats/json/print.h"

#include "server/formats/number.h"

#include <string.h>

#define SLOT_SIZE ((size_t)128 << 10)
#define MAX_SLOTS 32
// The scratch buffer takes at most one part in this many of max_memory, or else one slot.
#define SCRATCH_SHARE 16
// Text that cannot be longer is printed straight into the reply.
#define DIRECT_SIZE ((size_t)16 << 10)
// What a piece needs beyond its leaves: the outermost brackets, and what printing a number may write to.
#define PIECE_SLACK (2 * TD_MAX_RANK + NUMBER_ROOM)

// Prints leaves [begin, end), each with a comma after it.
typedef char *run_printer(char *out, const void *data, size_t begin, size_t end);

typedef struct {
    run_printer *print;
    // Bounds on the length of one leaf's text.
    size_t least, most;
} leaf_kind;

static char *print_truth(char *out, uint8_t value) {
    static const char words[2][8] = {"false", "true"};
    memcpy(out, words[value != 0], sizeof words[0]);
    return out + 5 - (value != 0);
}

// X(dtype, storage type, printer, least, most)
#define LEAVES(X)                                                                                            \
    X(TD_BOOL, uint8_t, print_truth, 4, 5)                                                                   \
    X(TD_INT8, int8_t, number_print_int64, 1, 4)                                                             \
    X(TD_INT16, int16_t, number_print_int64, 1, 6)                                                           \
    X(TD_INT32, int32_t, number_print_int64, 1, 11)                                                          \
    X(TD_INT64, int64_t, number_print_int64, 1, 20)                                                          \
    X(TD_UINT8, uint8_t, number_print_uint64, 1, 3)                                                          \
    X(TD_UINT16, uint16_t, number_print_uint64, 1, 5)                                                        \
    X(TD_UINT32, uint32_t, number_print_uint64, 1, 10)                                                       \
    X(TD_UINT64, uint64_t, number_print_uint64, 1, 20)                                                       \
    X(TD_FLOAT16, uint16_t, number_print_float16, 3, 11)                                                     \
    X(TD_BFLOAT16, uint16_t, number_print_bfloat16, 3, 19)                                                   \
    X(TD_FLOAT32, float, number_print_float32, 3, 19)                                                        \
    X(TD_FLOAT64, double, number_print_float64, 3, NUMBER_MAX_TEXT)

#define X(dtype, type, printer, least, most)                                                                 \
    static char *print_##dtype(char *out, const void *data, size_t begin, size_t end) {                      \
        for (size_t i = begin; i < end; i++) {                                                               \
            out = printer(out, ((const type *)data)[i]);                                                     \
            *out++ = ',';                                                                                    \
        }                                                                                                    \
        return out;                                                                                          \
    }
LEAVES(X)
#undef X

static const leaf_kind element_kinds[TD_DTYPE_COUNT] = {
#define X(dtype, type, printer, least, most) [dtype] = {print_##dtype, least, most},
    LEAVES(X)
#undef X
};

static char *print_empty_arrays(char *out, const void *data, size_t begin, size_t end) {
    (void)data;
    for (size_t i = begin; i < end; i++) {
        out = mempcpy(out, "[],", 3);
    }
    return out;
}

static const leaf_kind empty_array_kind = {print_empty_arrays, 2, 2};

// Nested arrays, none of them empty, around leaves. An empty tensor's leaves are the `[]` of its first empty
// axis. Both counts stop at SIZE_MAX.
typedef struct {
    const leaf_kind *kind;
    const void *data;
    int rank;
    size_t shape[TD_MAX_RANK];
    size_t leaves;
    size_t arrays;
} nesting;

static size_t capped_sum(size_t a, size_t b) {
    return a > SIZE_MAX - b ? SIZE_MAX : a + b;
}

static size_t capped_product(size_t a, size_t b) {
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

static nesting nesting_of(const td_tensor *tensor, json_layout layout) {
    const int64_t flat_shape[] = {(int64_t)tensor->count};
    const int64_t *shape = layout == JSON_FLAT ? flat_shape : tensor->shape;
    int rank = layout == JSON_FLAT ? 1 : tensor->rank;
    nesting tree = {.kind = tensor->count ? &element_kinds[tensor->dtype] : &empty_array_kind,
                    .data = tensor->data,
                    .leaves = 1};
    for (; tree.rank < rank && shape[tree.rank] > 0; tree.rank++) {
        tree.shape[tree.rank] = (size_t)shape[tree.rank];
        tree.arrays = capped_sum(tree.arrays, tree.leaves);
        tree.leaves = capped_product(tree.leaves, tree.shape[tree.rank]);
    }
    return tree;
}

bool json_count_least_size(td_context *context, const td_tensor *tensor, json_layout layout,
                           size_t max_memory, size_t *total) {
    nesting tree = nesting_of(tensor, layout);
    size_t punctuation = capped_sum(capped_product(tree.arrays, 2), tree.leaves - 1);
    *total = capped_sum(*total, capped_sum(capped_product(tree.leaves, tree.kind->least), punctuation));
    if (*total > max_memory || *total == SIZE_MAX) {
        return td_fail(context, TD_TOO_LARGE,
                       "with a tensor of shape %s, the JSON reply takes at least %zu bytes, and max_memory "
                       "is %zu; ask for a binary format such as format=npz, or raise max_memory",
                       td_tensor_shape_text(tensor).text, *total, max_memory);
    }
    return true;
}

static char *repeat(char *out, char c, int count) {
    for (int i = 0; i < count; i++) {
        *out++ = c;
    }
    return out;
}

// Follows the comma after a row: steps `position` to the next row, and puts the brackets around that comma.
static char *turn_row(char *out, const nesting *tree, size_t *position) {
    int depth = 1;
    out[-1] = ']';
    for (int axis = tree->rank - 2; ++position[axis] == tree->shape[axis]; axis--) {
        position[axis] = 0;
        *out++ = ']';
        depth++;
    }
    *out++ = ',';
    *out++ = '[';
    return repeat(out, '[', depth - 1);
}

// Prints leaves [begin, end), each with all that stands between it and the next.
static size_t print_piece(char *start, const nesting *tree, size_t begin, size_t end) {
    size_t position[TD_MAX_RANK] = {0};
    size_t rest = begin;
    for (int axis = tree->rank - 1; rest > 0; axis--) {
        position[axis] = rest % tree->shape[axis];
        rest /= tree->shape[axis];
    }
    size_t row = tree->rank > 0 ? tree->shape[tree->rank - 1] : 1;
    char *out = repeat(start, '[', begin == 0 ? tree->rank : 0);
    for (size_t row_end = begin - begin % row + row; begin < end; row_end += row) {
        size_t run_end = TD_MIN(row_end, end);
        out = tree->kind->print(out, tree->data, begin, run_end);
        if (run_end == tree->leaves) {
            out = repeat(out - 1, ']', tree->rank);
        } else if (run_end == row_end) {
            out = turn_row(out, tree, position);
        }
        begin = run_end;
    }
    return (size_t)(out - start);
}

// The most that a leaf takes, with its comma and the brackets around that.
static size_t leaf_room(const nesting *tree) {
    return tree->kind->most + 1 + 2 * (size_t)TD_MAX(tree->rank - 1, 0);
}

typedef struct {
    const nesting *tree;
    size_t first_leaf;
    size_t leaves_per_slot;
    char *scratch;
    size_t sizes[MAX_SLOTS];
    char *destinations[MAX_SLOTS];
} wave;

static void print_slot(void *argument, size_t begin, size_t end) {
    wave *work = argument;
    size_t slot = begin / work->leaves_per_slot;
    work->sizes[slot] = print_piece(work->scratch + slot * SLOT_SIZE, work->tree, work->first_leaf + begin,
                                    work->first_leaf + end);
}

static void move_slots(void *argument, size_t begin, size_t end) {
    const wave *work = argument;
    for (size_t slot = begin; slot < end; slot++) {
        memcpy(work->destinations[slot], work->scratch + slot * SLOT_SIZE, work->sizes[slot]);
    }
}

static bool print_wave(td_context *context, wave *work, size_t leaves, reply *out) {
    if (!td_parallel(context, leaves, work->leaves_per_slot, print_slot, work)) {
        return false;
    }
    size_t slots = td_piece_count(leaves, work->leaves_per_slot);
    size_t size = 0;
    for (size_t slot = 0; slot < slots; slot++) {
        size += work->sizes[slot];
    }
    char *room = reply_reserve(context, out, size);
    if (!room) {
        return false;
    }
    for (size_t slot = 0; slot < slots; slot++) {
        work->destinations[slot] = room;
        room += work->sizes[slot];
    }
    return td_parallel(context, slots, 4, move_slots, work) && reply_commit(context, out, size);
}

static bool print_in_waves(td_context *context, const nesting *tree, size_t max_memory, reply *out) {
    wave work = {.tree = tree, .leaves_per_slot = (SLOT_SIZE - PIECE_SLACK) / leaf_room(tree)};
    size_t affordable = TD_MAX(max_memory / SCRATCH_SHARE / SLOT_SIZE, 1);
    size_t slots = TD_MIN(TD_MIN(affordable, MAX_SLOTS), td_piece_count(tree->leaves, work.leaves_per_slot));
    work.scratch = td_allocate(context, slots, SLOT_SIZE);
    if (!work.scratch) {
        return false;
    }
    while (work.first_leaf < tree->leaves) {
        size_t leaves = TD_MIN(slots * work.leaves_per_slot, tree->leaves - work.first_leaf);
        if (!print_wave(context, &work, leaves, out)) {
            return false;
        }
        work.first_leaf += leaves;
    }
    td_free(context, work.scratch);
    return true;
}

bool json_print_data(td_context *context, const td_tensor *tensor, json_layout layout, size_t max_memory,
                     reply *out) {
    size_t least_size = out->size;
    if (!td_keep_going(context) || !json_count_least_size(context, tensor, layout, max_memory, &least_size)) {
        return false;
    }
    nesting tree = nesting_of(tensor, layout);
    size_t most = capped_product(tree.leaves, leaf_room(&tree));
    if (most > DIRECT_SIZE) {
        return print_in_waves(context, &tree, max_memory, out);
    }
    char *room = reply_reserve(context, out, most + PIECE_SLACK);
    return room && reply_commit(context, out, print_piece(room, &tree, 0, tree.leaves));
}
