#include "ops/kernels/sparse_rows.h"
#include "ops/sparse/triple.h"

#define ORDER_FLAWS (TD_ROW_DESCENDS | TD_ROW_REPEATS)

enum { VALID, IN_BOUNDS, SORTED, UNIQUE, FIRST_INVALID };

typedef struct {
    unsigned flaws;
    size_t first_invalid;
} report;

// This takes one pass, because each search goes on from the last find and looks only for flaws not yet seen.
static bool look_for(td_context *context, const td_sparse *array, const int64_t *shape, unsigned wanted,
                     report *seen) {
    unsigned found = 0;
    for (size_t row = 0; wanted && row < array->count; wanted &= ~found) {
        if (!td_sparse_find(context, array, shape, wanted, &row, &found)) {
            return false;
        }
        seen->flaws |= found;
        seen->first_invalid = TD_MIN(seen->first_invalid, row);
    }
    return true;
}

typedef struct {
    const uint64_t *from;
    uint64_t *to;
} sign_flip;

static void flip_signs(void *argument, size_t begin, size_t end) {
    const sign_flip *flip = argument;
    for (size_t i = begin; i < end; i++) {
        flip->to[i] = flip->from[i] ^ (uint64_t)1 << 63;
    }
}

// Read as int64, a uint64 above INT64_MAX is rightly out of bounds, but in the wrong order. With its sign bit
// flipped, every uint64 has its order as an int64.
static bool inspect_unsigned(td_context *context, sparse_triple *triple, report *seen) {
    td_sparse *array = &triple->indices;
    if (!look_for(context, array, triple->shape, TD_ROW_OUTSIDE, seen)) {
        return false;
    }
    if (seen->flaws) {
        td_tensor flipped = td_sparse_tensor(array);
        if (!td_tensor_new(context, TD_INT64, flipped.rank, flipped.shape, &flipped) ||
            !td_parallel(context, flipped.count, SPARSE_PIECE, flip_signs,
                         &(sign_flip){(const uint64_t *)array->rows, flipped.data})) {
            return false;
        }
        *array = td_sparse_view(&flipped, array->count, array->rank);
    }
    return look_for(context, array, NULL, ORDER_FLAWS, seen);
}

// In unsorted rows, duplicates need not be neighbours.
static bool find_distant_repeats(td_context *context, td_sparse *array, report *seen) {
    if ((seen->flaws & ORDER_FLAWS) != TD_ROW_DESCENDS) {
        return true;
    }
    report after_sorting = {0};
    if (!td_sparse_sort_with_values(context, array, NULL, NULL) ||
        !look_for(context, array, NULL, TD_ROW_REPEATS, &after_sorting)) {
        return false;
    }
    seen->flaws |= after_sorting.flaws;
    return true;
}

static bool write_report(td_context *context, const report *seen, size_t count, td_tensor *results) {
    static const unsigned against[] = {[VALID] = TD_ROW_OUTSIDE | ORDER_FLAWS,
                                       [IN_BOUNDS] = TD_ROW_OUTSIDE,
                                       [SORTED] = TD_ROW_DESCENDS,
                                       [UNIQUE] = TD_ROW_REPEATS};
    for (size_t i = 0; i < TD_COUNT(against); i++) {
        uint8_t holds = !(seen->flaws & against[i]);
        if (!td_tensor_from(context, TD_BOOL, 0, NULL, &holds, &results[i])) {
            return false;
        }
    }
    int64_t first = seen->first_invalid < count ? (int64_t)seen->first_invalid : -1;
    return td_tensor_from(context, TD_INT64, 0, NULL, &first, &results[FIRST_INVALID]);
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    td_argument widened[] = {node->arguments[SPARSE_INDICES], node->arguments[SPARSE_VALUES],
                             node->arguments[SPARSE_SHAPE]};
    const td_tensor *given = &node->arguments[SPARSE_INDICES].tensor;
    bool is_uint64 = given->dtype == TD_UINT64;
    sparse_triple triple;
    if ((!is_uint64 &&
         !td_tensor_convert(context, "`indices`", given, TD_INT64, &widened[SPARSE_INDICES].tensor)) ||
        !sparse_triple_read(context, widened, &triple)) {
        return false;
    }
    report seen = {.first_invalid = SIZE_MAX};
    bool inspected =
        is_uint64 ? inspect_unsigned(context, &triple, &seen)
                  : look_for(context, &triple.indices, triple.shape, TD_ROW_OUTSIDE | ORDER_FLAWS, &seen);
    return inspected && find_distant_repeats(context, &triple.indices, &seen) &&
           write_report(context, &seen, triple.indices.count, results);
}

const td_op td_op_sparse_validate = {
    .name = "sparse_validate",
    .summary = "Reports whether a sparse tensor's entries are in bounds, sorted and unique. Entries that are "
               "not are no error.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("indices", TD_TENSOR, SPARSE_INDICES_SUMMARY, .dtypes = TD_INTEGERS),
        {SPARSE_VALUES_FIELDS, .dtypes = TD_ALL_DTYPES, .optional = true}, {SPARSE_SHAPE_FIELDS}),
    .results = TD_RESULTS(
        TD_RESULT("valid", "Whether in_bounds, sorted and unique all hold.", .dtypes = TD_SET(TD_BOOL)),
        TD_RESULT("in_bounds", "Whether every coordinate is inside the shape.", .dtypes = TD_SET(TD_BOOL)),
        TD_RESULT("sorted", "Whether the rows are in lexicographic order. Equal neighbours are allowed.",
                  .dtypes = TD_SET(TD_BOOL)),
        TD_RESULT("unique", "Whether no two rows are equal, neighbours or not.", .dtypes = TD_SET(TD_BOOL)),
        TD_RESULT("first_invalid",
                  "The first row that is out of bounds or not above the one before it, else -1.",
                  .dtypes = TD_SET(TD_INT64))),
    .example_request = "{\"indices\":[[0,1],[1,2],[1,0]],\"shape\":[2,3]}",
    .example_reply = "{\"valid\":{\"dtype\":\"bool\",\"shape\":[],\"data\":false},"
                     "\"in_bounds\":{\"dtype\":\"bool\",\"shape\":[],\"data\":true},"
                     "\"sorted\":{\"dtype\":\"bool\",\"shape\":[],\"data\":false},"
                     "\"unique\":{\"dtype\":\"bool\",\"shape\":[],\"data\":true},"
                     "\"first_invalid\":{\"dtype\":\"int64\",\"shape\":[],\"data\":2}}",
    .run = run,
};
