#include "ops/core/axes.h"
#include "ops/sparse/entries.h"

enum { PERM = SPARSE_TRIPLE };

typedef struct {
    td_axes perm;
    const int64_t *from;
    int64_t *to;
} axis_swap;

TD_INLINE void permute_rows(const axis_swap *swap, size_t begin, size_t end, size_t rank) {
    for (size_t at = begin * rank; at < end * rank; at += rank) {
        for (size_t axis = 0; axis < rank; axis++) {
            swap->to[at + axis] = swap->from[at + (size_t)swap->perm.items[axis]];
        }
    }
}

static void permute_piece(void *argument, size_t begin, size_t end) {
    const axis_swap *swap = argument;
    SPARSE_WITH_RANK(swap->perm.count, permute_rows(swap, begin, end, rank))
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    sparse_triple given;
    axis_swap swap;
    if (!sparse_triple_read(context, node->arguments, &given) ||
        !td_permutation_resolve(context, "perm", &node->arguments[PERM], given.indices.rank, &swap.perm) ||
        !td_sparse_validate(context, &given.indices, "`indices`", given.shape)) {
        return false;
    }
    int64_t shape[TD_MAX_RANK];
    for (int axis = 0; axis < given.indices.rank; axis++) {
        shape[axis] = given.shape[swap.perm.items[axis]];
    }
    sparse_triple turned = {.values = given.values, .shape = shape};
    if (!sparse_rows_new(context, given.indices.count, given.indices.rank, &turned.indices)) {
        return false;
    }
    swap.from = given.indices.rows;
    swap.to = turned.indices.rows;
    return sparse_for_entries(context, &given.indices, permute_piece, &swap) &&
           sparse_triple_sort(context, &turned) && sparse_triple_write(context, &turned, results);
}

const td_op td_op_sparse_transpose = {
    .name = "sparse_transpose",
    .summary = "Permutes a sparse tensor's axes and sorts its entries. Duplicates stay, in their order.",
    .parameters = TD_PARAMETERS(
        {SPARSE_INDICES_FIELDS}, {SPARSE_VALUES_FIELDS, .dtypes = TD_ALL_DTYPES}, {SPARSE_SHAPE_FIELDS},
        TD_PARAMETER("perm", TD_LIST,
                     "Axis i of the result is axis perm[i]. Without it, the axes are reversed.",
                     .optional = true)),
    .results = TD_RESULTS(SPARSE_WHOLE_RESULTS),
    .flags = TD_MOVES,
    .example_request = "{\"indices\":[[0,2],[1,0]],\"values\":[1,2],\"shape\":[2,3]}",
    .example_reply = "{\"indices\":{\"dtype\":\"int64\",\"shape\":[2,2],\"data\":[[0,1],[2,0]]},"
                     "\"values\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[2,1]},"
                     "\"shape\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[3,2]}}",
    .run = run,
};
