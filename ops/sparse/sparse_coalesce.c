#include "ops/sparse/segments.h"

enum { REDUCTION = SPARSE_TRIPLE };

static const char *const reductions[] = {
    [SPARSE_SUM] = "sum",     [SPARSE_MIN] = "min",   [SPARSE_MAX] = "max",
    [SPARSE_FIRST] = "first", [SPARSE_LAST] = "last", NULL};

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    sparse_triple triple;
    return sparse_triple_read(context, node->arguments, &triple) &&
           sparse_triple_coalesce(context, &triple, (sparse_reduction)node->arguments[REDUCTION].integer) &&
           sparse_triple_write(context, &triple, results);
}

const td_op td_op_sparse_coalesce = {
    .name = "sparse_coalesce",
    .summary = "Sorts a sparse tensor's entries and merges those at the same coordinates. Stored zeros stay.",
    .parameters = TD_PARAMETERS(
        {SPARSE_INDICES_FIELDS}, {SPARSE_VALUES_FIELDS}, {SPARSE_SHAPE_FIELDS},
        TD_PARAMETER("reduction", TD_WORD,
                     "How duplicates merge. Floats add in float64 and round once; NaN wins min and max.",
                     .words = reductions, .fallback = "\"sum\"")),
    .results = TD_RESULTS(SPARSE_WHOLE_RESULTS),
    .flags = TD_MOVES,
    .example_request = "{\"indices\":[[1,0],[0,1],[1,0]],\"values\":[3,5,4],\"shape\":[2,2]}",
    .example_reply = "{\"indices\":{\"dtype\":\"int64\",\"shape\":[2,2],\"data\":[[0,1],[1,0]]},"
                     "\"values\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[5,7]},"
                     "\"shape\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[2,2]}}",
    .run = run,
};
