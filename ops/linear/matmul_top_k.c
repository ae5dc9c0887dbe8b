// `matmul` into `top_k` along its rows, for a batch of queries at a time. Where the table is a constant, its
// sketch rules out most of it, and only the products of the rest are computed.
#include "ops/core/fusion.h"
#include "ops/linear/batched.h"
#include "ops/linear/matmul.h"
#include "ops/linear/sketched.h"
#include "ops/search/top_k.h"

#include <math.h>
#include <string.h>

// A batch has enough rows to repay packing the table, and about this many products if that is more.
#define BATCH_ROWS 264
#define BATCH_PRODUCTS ((size_t)1 << 20)
// Smaller tables and shorter vectors gain nothing from a sketch.
#define FEWEST_SKETCHED 4096
#define SHORTEST_SKETCHED 32
// The sketch is given up once a query leaves more than one vector in this many.
#define CANDIDATE_SHARE 32
// A query leaves a few times k.
#define CANDIDATES_PER_RESULT 8

extern const td_op td_op_matmul, td_op_top_k;

typedef struct {
    // Each vector in one piece, since picking a few out of columns would miss the cache at every element.
    const float *vectors;
    table_sketch sketch;
} prepared_table;

typedef struct {
    vector_list queries, table;
    // NULL unless the table is a constant.
    const prepared_table *prepared;
    size_t k;
    bool takes_largest;
    // The results' rows for `queries`.
    float *values;
    int64_t *indices;
} table_search;

static vector_list table_of(const td_tensor *b, bool is_transposed) {
    size_t rows = (size_t)b->shape[0], columns = (size_t)b->shape[1];
    return is_transposed ? (vector_list){{b->data, columns, 1}, rows, columns}
                         : (vector_list){{b->data, 1, columns}, columns, rows};
}

static bool is_table(const td_tensor *b) {
    return b->dtype == TD_FLOAT32 && b->rank == 2 && b->count > 0;
}

static bool multiply(td_context *context, vector_list queries, vector_list table, td_tensor *products) {
    if (!td_tensor_new(context, TD_FLOAT32, 2, (int64_t[]){(int64_t)queries.count, (int64_t)table.count},
                       products)) {
        return false;
    }
    strided_matrix b = {table.matrix.data, table.matrix.column_stride, table.matrix.row_stride};
    dense_product product = {NULL, queries.count,      table.count, table.depth, queries.matrix,
                             b,    .y = products->data};
    return td_batch_multiply(context, &(product_batch){.dtype = TD_FLOAT32, .first = product});
}

static bool select_best(td_context *context, const td_tensor *x, size_t k, bool largest, td_tensor *best) {
    td_argument arguments[TOP_K_PARAMETERS] = {
        [X].tensor = *x, [K].integer = (int64_t)k, [AXIS].integer = -1, [LARGEST].integer = largest};
    return td_op_top_k.run(context, &(td_node){&td_op_top_k, arguments, 2}, best);
}

static table_search part_of(const table_search *search, size_t first, size_t count) {
    table_search part = *search;
    part.queries.matrix.data = (const float *)search->queries.matrix.data + first * search->queries.depth;
    part.queries.count = TD_MIN(count, search->queries.count - first);
    part.values += first * search->k;
    part.indices += first * search->k;
    return part;
}

static bool search_among(td_context *context, const table_search *search, vector_list vectors) {
    td_tensor products, best[2] = {0};
    return multiply(context, search->queries, vectors, &products) &&
           select_best(context, &products, search->k, search->takes_largest, best) &&
           td_copy(context, search->values, best[VALUES].data, td_tensor_bytes(&best[VALUES])) &&
           td_copy(context, search->indices, best[INDICES].data, td_tensor_bytes(&best[INDICES]));
}

// For one query. The results' indices count among the chosen vectors.
static bool search_chosen(td_context *context, const table_search *search, const int64_t *chosen,
                          size_t count) {
    size_t depth = search->table.depth;
    float *copies = td_allocate(context, count, depth * sizeof *copies);
    if (!copies) {
        return false;
    }
    for (size_t i = 0; i < count && !td_is_cancelled(context); i++) {
        memcpy(copies + i * depth, search->prepared->vectors + (size_t)chosen[i] * depth,
               depth * sizeof *copies);
    }
    return td_keep_going(context) &&
           search_among(context, search, (vector_list){{copies, depth, 1}, count, depth});
}

typedef struct {
    const table_search *search;
    td_tensor bounds;
    atomic_bool is_given_up;
} screening;

// The k vectors with the highest bounds set a bar: one whose bound is below all their products cannot be
// among the best. The others stay in their order, so ties fall as they do in the whole table.
static bool screen_query(td_context *context, void *argument, size_t index) {
    screening *job = argument;
    table_search search = part_of(job->search, index, 1);
    td_tensor bounds = {TD_FLOAT32, 1, (size_t)job->bounds.shape[1], .shape = {job->bounds.shape[1]}};
    bounds.data = (float *)job->bounds.data + index * bounds.count;
    size_t most = search.table.count / CANDIDATE_SHARE;
    if (job->is_given_up) {
        return true;
    }
    td_tensor likely[2] = {0};
    int64_t *chosen = td_allocate(context, most, sizeof *chosen);
    if (!chosen || !select_best(context, &bounds, search.k, true, likely) ||
        !search_chosen(context, &search, likely[INDICES].data, search.k)) {
        return false;
    }
    float bar = search.takes_largest ? search.values[search.k - 1] : -search.values[search.k - 1];
    size_t count = sketch_kernels(context)->list_reaching(bounds.data, search.prepared->sketch.panel_count,
                                                          bar, chosen, most);
    if (count == most) {
        job->is_given_up = true;
        return true;
    }
    if (!search_chosen(context, &search, chosen, count)) {
        return false;
    }
    for (size_t i = 0; i < search.k; i++) {
        search.indices[i] = chosen[search.indices[i]];
    }
    return true;
}

// False without an error where the sketch does not help.
static bool screen(td_context *context, const table_search *search) {
    screening job = {.search = search};
    return search->prepared && search->k <= search->table.count / CANDIDATE_SHARE / CANDIDATES_PER_RESULT &&
           td_sketch_bounds(context, &search->prepared->sketch, search->queries,
                            search->takes_largest ? 1 : -1, &job.bounds) &&
           td_parallel_tasks(context, search->queries.count, screen_query, &job) && !job.is_given_up;
}

static size_t batch_rows(const table_search *search) {
    return TD_MAX(BATCH_ROWS, BATCH_PRODUCTS / search->table.count);
}

static bool search_batches(td_context *context, const table_search *search) {
    td_scope scope = td_scope_open(context);
    for (size_t first = 0; first < search->queries.count; first += batch_rows(search)) {
        table_search batch = part_of(search, first, batch_rows(search));
        bool is_done = screen(context, &batch);
        td_scope_close(context, scope);
        if (!is_done && (context->error.code != TD_OK || !search_among(context, &batch, batch.table))) {
            return false;
        }
        td_scope_close(context, scope);
    }
    return true;
}

static const void *prepare(td_context *context, const td_argument *constants) {
    if (!constants[B].present || !constants[TRANS_B].present || !is_table(&constants[B].tensor)) {
        return NULL;
    }
    vector_list table = table_of(&constants[B].tensor, constants[TRANS_B].integer);
    if (table.count < FEWEST_SKETCHED || table.depth < SHORTEST_SKETCHED || table.depth > SKETCH_MAX_DEPTH) {
        return NULL;
    }
    td_tensor rows = constants[B].tensor;
    prepared_table *prepared = td_allocate(context, 1, sizeof *prepared);
    if (!prepared || (!constants[TRANS_B].integer &&
                      !td_tensor_permute(context, &constants[B].tensor, (int[]){1, 0}, &rows))) {
        return NULL;
    }
    prepared->vectors = rows.data;
    return td_sketch_table(context, table_of(&rows, true), &prepared->sketch) ? prepared : NULL;
}

static bool describe(td_context *context, const td_node *matmul, const void *prepared, void **state,
                     td_tensor *y) {
    const td_tensor *a = &matmul->arguments[A].tensor, *b = &matmul->arguments[B].tensor;
    if (!is_table(b) || a->rank == 0 || a->count == 0 || matmul->arguments[TRANS_A].integer) {
        return false;
    }
    table_search found = {.table = table_of(b, matmul->arguments[TRANS_B].integer), .prepared = prepared};
    size_t depth = found.table.depth;
    found.queries = (vector_list){{a->data, depth, 1}, a->count / depth, depth};
    if ((size_t)a->shape[a->rank - 1] != depth || (!prepared && found.queries.count <= batch_rows(&found))) {
        return false;
    }
    table_search *search = *state = td_allocate(context, 1, sizeof *search);
    if (!search) {
        return false;
    }
    *search = found;
    td_tensor shaped = *a;
    shaped.shape[a->rank - 1] = (int64_t)found.table.count;
    return td_tensor_describe(context, TD_FLOAT32, a->rank, shaped.shape, y);
}

static bool run(td_context *context, void *state, const td_node *top_k, td_tensor *results) {
    table_search *search = state;
    const td_argument *arguments = top_k->arguments;
    td_tensor x = arguments[X].tensor;
    int64_t count = (int64_t)search->table.count, axis = arguments[AXIS].integer, k = arguments[K].integer;
    k = arguments[ALLOW_FEWER].integer ? TD_MIN(k, count) : k;
    if (x.rank == 0 || x.shape[x.rank - 1] != count || (axis != -1 && axis != x.rank - 1) || k < 1 ||
        k > count) {
        return false;
    }
    x.shape[x.rank - 1] = k;
    if (!td_tensor_new(context, TD_FLOAT32, x.rank, x.shape, &results[VALUES]) ||
        !td_tensor_new(context, TD_INT64, x.rank, x.shape, &results[INDICES])) {
        return false;
    }
    search->k = (size_t)k;
    search->takes_largest = arguments[LARGEST].integer;
    search->values = results[VALUES].data;
    search->indices = results[INDICES].data;
    return search_batches(context, search);
}

const td_fusion td_fuse_matmul_top_k = {&td_op_matmul, {&td_op_top_k}, describe, run, prepare};
