#include "ops/sparse/triple.h"

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    sparse_triple triple;
    return sparse_triple_read(context, node->arguments, &triple) && sparse_triple_sort(context, &triple) &&
           sparse_triple_write(context, &triple, results);
}

const td_op td_op_sparse_sort = {
    .name = "sparse_sort",
    .summary =
        "Sorts a sparse tensor's entries by their coordinates, in lexicographic order. Duplicates stay, "
        "in their order. Without a shape, any int64 coordinates sort.",
    .parameters = TD_PARAMETERS({SPARSE_INDICES_FIELDS},
                                {SPARSE_VALUES_FIELDS, .dtypes = TD_ALL_DTYPES, .optional = true},
                                {SPARSE_SHAPE_FIELDS, .optional = true}),
    .results = TD_RESULTS(SPARSE_TRIPLE_RESULTS),
    .flags = TD_MOVES,
    .example_request = "{\"indices\":[[3,4,5],[1,2,3],[2,3,4]],\"values\":[10,11,12]}",
    .example_reply = "{\"indices\":{\"dtype\":\"int64\",\"shape\":[3,3],\"data\":[[1,2,3],[2,3,4],[3,4,5]]},"
                     "\"values\":{\"dtype\":\"int64\",\"shape\":[3],\"data\":[11,12,10]}}",
    .run = run,
};
