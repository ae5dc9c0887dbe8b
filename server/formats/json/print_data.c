// A tensor's elements as JSON.
#include "server/formats/json/print.h"

#include "server/formats/number.h"
#include "server/formats/waves.h"

#include <string.h>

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
static size_t print_piece(char *start, const void *source, size_t begin, size_t end) {
    const nesting *tree = source;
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

bool json_print_data(td_context *context, const td_tensor *tensor, json_layout layout, size_t max_memory,
                     reply *out) {
    size_t least_size = out->size;
    if (!td_keep_going(context) || !json_count_least_size(context, tensor, layout, max_memory, &least_size)) {
        return false;
    }
    nesting tree = nesting_of(tensor, layout);
    printable leaves = {print_piece, &tree, tree.leaves, leaf_room(&tree), PIECE_SLACK};
    return waves_print(context, &leaves, max_memory, out);
}
