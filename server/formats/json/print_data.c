// A tensor's elements as JSON.
#include "server/formats/json/print.h"

#include "server/formats/waves.h"
#include "server/text/number.h"
#include "tensord/strings.h"

#include <string.h>

// The room that a piece needs beyond its leaves, for the outermost brackets and for the bytes that a number
// printer may write past its text.
#define PIECE_SLACK (2 * TD_MAX_RANK + NUMBER_ROOM)

typedef struct {
    number_run_printer *print;
    // Bounds on the length of one leaf's text.
    size_t least, most;
} leaf_kind;

static char *print_truths(char *out, const number_run *run) {
    static const char words[2][8] = {"false", "true"};
    const uint8_t *truths = run->data;
    const size_t end = run->end, row = run->row;
    for (size_t i = run->begin, left = run->left; i < end; i++) {
        bool is_true = truths[i] != 0;
        memcpy(out, words[is_true], sizeof words[0]);
        out = number_separate(out + 5 - is_true, &left, row);
    }
    return out;
}

TD_WRITTEN_FOR_DTYPES(13);

static const leaf_kind element_kinds[TD_DTYPE_COUNT] = {
    [TD_BOOL] = {print_truths, 4, 5},
    [TD_INT8] = {number_run_int8, 1, 4},
    [TD_INT16] = {number_run_int16, 1, 6},
    [TD_INT32] = {number_run_int32, 1, 11},
    [TD_INT64] = {number_run_int64, 1, 20},
    [TD_UINT8] = {number_run_uint8, 1, 3},
    [TD_UINT16] = {number_run_uint16, 1, 5},
    [TD_UINT32] = {number_run_uint32, 1, 10},
    [TD_UINT64] = {number_run_uint64, 1, 20},
    [TD_FLOAT16] = {number_run_float16, 3, 11},
    [TD_BFLOAT16] = {number_run_bfloat16, 3, 19},
    [TD_FLOAT32] = {number_run_float32, 3, 19},
    [TD_FLOAT64] = {number_run_float64, 3, NUMBER_MAX_TEXT},
    // A string has no greatest length, so json_print_strings prints it. Here only its quotes are counted.
    [TD_STRING] = {NULL, 2, 0},
};

static char *print_empty_arrays(char *out, const number_run *run) {
    for (size_t i = run->begin, left = run->left; i < run->end; i++) {
        out = number_separate(mempcpy(out, "[]", 2), &left, run->row);
    }
    return out;
}

static const leaf_kind empty_array_kind = {print_empty_arrays, 2, 2};

// The tensor as JSON nests it: arrays that are not empty, around leaves. A leaf is an element, or in an empty
// tensor the `[]` of its first empty axis. Both counts stop at SIZE_MAX.
typedef struct {
    const leaf_kind *kind;
    const void *data;
    int rank;
    const int64_t *shape;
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

// A flat tensor has one axis, whose length is the number of leaves, and no use for `shape`.
static nesting nesting_of(const td_tensor *tensor, json_layout layout) {
    nesting tree = {.kind = tensor->count ? &element_kinds[tensor->dtype] : &empty_array_kind,
                    .data = tensor->data,
                    .shape = tensor->shape,
                    .leaves = 1};
    if (layout == JSON_FLAT) {
        tree.rank = tensor->count > 0;
        tree.arrays = tensor->count > 0;
        tree.leaves = TD_MAX(tensor->count, 1);
        return tree;
    }
    for (; tree.rank < tensor->rank && tree.shape[tree.rank] > 0; tree.rank++) {
        tree.arrays = capped_sum(tree.arrays, tree.leaves);
        tree.leaves = capped_product(tree.leaves, (size_t)tree.shape[tree.rank]);
    }
    return tree;
}

bool json_count_least_size(td_context *context, const td_tensor *tensor, json_layout layout,
                           size_t max_memory, size_t *total) {
    size_t string_bytes = 0;
    if (tensor->dtype == TD_STRING && !td_strings_size(context, tensor, &string_bytes)) {
        return false;
    }
    *total = capped_sum(*total, string_bytes);
    nesting tree = nesting_of(tensor, layout);
    size_t punctuation = capped_sum(capped_product(tree.arrays, 2), tree.leaves - 1);
    *total = capped_sum(*total, capped_sum(capped_product(tree.leaves, tree.kind->least), punctuation));
    if (*total > max_memory || *total == SIZE_MAX) {
        return td_fail(context, TD_TOO_LARGE,
                       "with a tensor of shape %s, the JSON reply takes at least %zu bytes, and max_memory "
                       "is %zu; ask for %s, or raise max_memory",
                       td_tensor_shape_text(tensor).text, *total, max_memory,
                       tensor->dtype == TD_STRING ? "fewer strings" : "a binary format such as format=npz");
    }
    return true;
}

static char *repeat(char *out, char c, int count) {
    for (int i = 0; i < count; i++) {
        *out++ = c;
    }
    return out;
}

// Gives how many brackets close after a matrix of the last two axes. Matrices are counted from 1, and this
// one is not the last.
static int arrays_ending_with(const nesting *tree, size_t matrix) {
    int depth = 2;
    for (int axis = tree->rank - 3; axis > 0 && matrix % (size_t)tree->shape[axis] == 0; axis--) {
        matrix /= (size_t)tree->shape[axis];
        depth++;
    }
    return depth;
}

// Prints the leaves [begin, end), each with the punctuation that follows it. The number printers know only
// the last two axes and end each row with `],[`. At the end of a matrix those three bytes are taken back and
// replaced by as many brackets as close there.
static size_t print_piece(char *start, const void *source, size_t begin, size_t end) {
    const nesting *tree = source;
    size_t row = tree->rank > 1 ? (size_t)tree->shape[tree->rank - 1] : tree->leaves;
    number_run run = {tree->data, begin, begin, row, row - begin % row};
    size_t matrix_size = tree->rank > 1 ? row * (size_t)tree->shape[tree->rank - 2] : row;
    char *out = repeat(start, '[', begin == 0 ? tree->rank : 0);
    for (size_t matrix = begin / matrix_size + 1; run.begin < end; matrix++) {
        run.end = TD_MIN(matrix * matrix_size, end);
        out = tree->kind->print(out, &run);
        if (run.end == tree->leaves) {
            out = repeat(out - 3, ']', tree->rank);
        } else if (run.end == matrix * matrix_size) {
            int depth = arrays_ending_with(tree, matrix);
            out = repeat(repeat(repeat(out - 3, ']', depth), ',', 1), '[', depth);
        }
        run.begin = run.end;
        run.left = row;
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
    if (tensor->dtype == TD_STRING && tensor->count > 0) {
        return json_print_strings(context, tensor, layout, out);
    }
    nesting tree = nesting_of(tensor, layout);
    printable leaves = {print_piece, &tree, tree.leaves, leaf_room(&tree), PIECE_SLACK};
    return waves_print(context, &leaves, max_memory, out);
}
