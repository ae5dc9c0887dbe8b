#include "ops/sparse/segments.h"

#include <inttypes.h>

enum { EDGE_INDEX, NODES, UNDIRECTED, SELF_LOOPS };

#define ENTRIES_IN_PIECE ((size_t)1 << 16)

// The entries are the loops, then the edges, then their reverses.
typedef struct {
    const int64_t *ends;
    size_t loops, edges;
    int64_t nodes;
    int64_t *rows;
    float *values;
    // The least offset in `ends` of a number that is no node.
    atomic_size_t fault;
} listing;

static int64_t node_at(listing *task, size_t offset) {
    if ((uint64_t)task->ends[offset] >= (uint64_t)task->nodes) {
        td_keep_least(&task->fault, offset);
    }
    return task->ends[offset];
}

static void list_piece(void *argument, size_t begin, size_t end) {
    listing *task = argument;
    for (size_t entry = begin; entry < end; entry++) {
        int64_t *row = task->rows + 2 * entry;
        if (entry < task->loops) {
            row[0] = row[1] = (int64_t)entry;
        } else {
            size_t offset = entry - task->loops;
            row[0] = node_at(task, offset);
            row[1] = node_at(task, offset < task->edges ? offset + task->edges : offset - task->edges);
        }
        task->values[entry] = 1;
    }
}

static bool list_entries(td_context *context, const td_argument *arguments, sparse_triple *triple) {
    const td_tensor *edges = &arguments[EDGE_INDEX].tensor;
    listing task = {
        .ends = edges->data, .edges = edges->count / 2, .nodes = arguments[NODES].integer, .fault = SIZE_MAX};
    task.loops = arguments[SELF_LOOPS].integer ? (size_t)task.nodes : 0;
    int64_t shape[] = {0, 2};
    if (__builtin_add_overflow(task.loops, arguments[UNDIRECTED].integer ? edges->count : task.edges,
                               shape)) {
        return td_fail(context, TD_TOO_LARGE, "`nodes` is %" PRId64 ", which makes too many entries",
                       task.nodes);
    }
    td_tensor indices;
    if (!td_tensor_new(context, TD_INT64, 2, shape, &indices) ||
        !td_tensor_new(context, TD_FLOAT32, 1, shape, &triple->values)) {
        return false;
    }
    task.rows = indices.data;
    task.values = triple->values.data;
    triple->indices = td_sparse_view(&indices, triple->values.count, 2);
    if (!td_parallel(context, triple->values.count, ENTRIES_IN_PIECE, list_piece, &task)) {
        return false;
    }
    return task.fault == SIZE_MAX ||
           td_invalid(context,
                      "`edge_index`%s is %" PRId64
                      " but must be at least 0 and below `nodes`, which is %" PRId64,
                      td_position_text(edges, task.fault).text, task.ends[task.fault], task.nodes);
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *edges = &node->arguments[EDGE_INDEX].tensor;
    int64_t nodes = node->arguments[NODES].integer;
    if (edges->rank != 2 || edges->shape[0] != 2) {
        return td_invalid(context, "`edge_index` has shape %s but must be [2,edges]",
                          td_tensor_shape_text(edges).text);
    }
    if (nodes < 0) {
        return td_invalid(context, "`nodes` is %" PRId64 " but must be at least 0", nodes);
    }
    sparse_triple triple = {.shape = (const int64_t[]){nodes, nodes}};
    return list_entries(context, node->arguments, &triple) &&
           sparse_triple_coalesce(context, &triple, SPARSE_FIRST) &&
           sparse_triple_write(context, &triple, results);
}

const td_op td_op_sparse_from_edges = {
    .name = "sparse_from_edges",
    .summary = "A graph's adjacency matrix, as a sparse tensor in row-major order. An edge that is repeated "
               "counts once.",
    .parameters =
        TD_PARAMETERS(TD_PARAMETER("edge_index", TD_TENSOR,
                                   "[2, edges]: the node that each edge leaves, and the one that it reaches.",
                                   .typing = TD_INDEX_DTYPE),
                      TD_PARAMETER("nodes", TD_INTEGER, "The number of nodes, which count from 0."),
                      TD_PARAMETER("undirected", TD_BOOLEAN, "Whether each edge also stands for its reverse.",
                                   .fallback = "false"),
                      TD_PARAMETER("self_loops", TD_BOOLEAN, "Whether every node gets an edge to itself.",
                                   .fallback = "false")),
    .results = TD_RESULTS(SPARSE_INT64("indices", "The entries' coordinates, int64 [entries, 2]."),
                          TD_RESULT("values", "A float32 1 for each entry.", .dtypes = TD_SET(TD_FLOAT32)),
                          SPARSE_INT64("shape", "The dense shape, int64 [2].")),
    .example_request = "{\"edge_index\":[[2,2],[0,0]],\"nodes\":3,\"undirected\":true}",
    .example_reply = "{\"indices\":{\"dtype\":\"int64\",\"shape\":[2,2],\"data\":[[0,2],[2,0]]},"
                     "\"values\":{\"dtype\":\"float32\",\"shape\":[2],\"data\":[1.0,1.0]},"
                     "\"shape\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[3,3]}}",
    .run = run,
};
