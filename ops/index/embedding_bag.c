#include "ops/core/descriptor.h"
#include "ops/kernels/bags.h"
#include "tensord/sparse.h"

#include <inttypes.h>

enum { TABLE, INDICES, OFFSETS, MODE, WEIGHTS };

// The elements of the table that a piece reads. A short row costs as much as LEAST_COLUMNS do.
#define PIECE ((size_t)1 << 18)
#define LEAST_COLUMNS 16

typedef struct {
    bag_pooling pooling;
    const bag_table *kernels;
} pooling_job;

static bool check_list(td_context *context, const char *name, const td_tensor *list) {
    return list->rank == 1 ||
           td_invalid(context, "`%s` has shape %s but must be a list", name, td_tensor_shape_text(list).text);
}

// Gives the place of the first number that has one of the flaws, where those outside [0, end) are outside.
static bool find_flaw(td_context *context, const td_tensor *list, int64_t end, unsigned wanted, size_t *at,
                      unsigned *found) {
    td_sparse rows = td_sparse_view(list, list->count, 1);
    *at = 0;
    return td_sparse_find(context, &rows, &end, wanted, at, found);
}

static bool check_indices(td_context *context, const td_tensor *indices, int64_t rows) {
    size_t at;
    unsigned found;
    return check_list(context, "indices", indices) &&
           find_flaw(context, indices, rows, TD_ROW_OUTSIDE, &at, &found) &&
           (!found ||
            td_invalid(context,
                       "`indices`[%zu] is %" PRId64 ", out of range for the %" PRId64 " rows of `table`", at,
                       ((const int64_t *)indices->data)[at], rows));
}

static bool check_offsets(td_context *context, const td_tensor *offsets, size_t index_count) {
    const int64_t *starts = offsets->data;
    size_t at;
    unsigned found;
    if (!check_list(context, "offsets", offsets) ||
        !find_flaw(context, offsets, (int64_t)index_count + 1, TD_ROW_OUTSIDE | TD_ROW_DESCENDS, &at,
                   &found)) {
        return false;
    }
    if (offsets->count > 0 && starts[0] != 0) {
        return td_invalid(context, "`offsets`[0] is %" PRId64 " but must be 0", starts[0]);
    }
    return !found || td_invalid(context,
                                "`offsets`[%zu] is %" PRId64 " but must be from %" PRId64
                                ", the offset before it, to %zu, the number of `indices`",
                                at, starts[at], starts[at - 1], index_count);
}

static bool read_weights(td_context *context, const td_tensor *given, bag_pooling *pooling) {
    if (pooling->mode != BAG_SUM) {
        return td_invalid(context, "`weights` are given, so `mode` must be sum");
    }
    if (given->rank != 1 || given->count != pooling->index_count) {
        return td_invalid(context, "`weights` has shape %s but must be [%zu], one for each of `indices`",
                          td_tensor_shape_text(given).text, pooling->index_count);
    }
    td_tensor weights;
    if (!td_tensor_convert(context, "`weights`", given, TD_FLOAT64, &weights)) {
        return false;
    }
    pooling->weights = weights.data;
    return true;
}

// Items are numbered band by band, so that the rows which one bag prefetches are those that the next reads.
static void pool_items(void *argument, size_t begin, size_t end) {
    const pooling_job *job = argument;
    size_t bags = job->pooling.bag_count;
    for (size_t item = begin; item < end; item++) {
        job->kernels->pool(&job->pooling, item % bags, item / bags * BAG_COLUMNS);
    }
}

static bool pool_all(td_context *context, pooling_job *job) {
    size_t bags = job->pooling.bag_count, width = job->pooling.width;
    size_t rows = PIECE / TD_MAX(TD_MIN(width, BAG_COLUMNS), LEAST_COLUMNS);
    size_t grain = td_piece_count(rows, job->pooling.index_count / bags + 1);
    return td_parallel(context, bags * td_piece_count(width, BAG_COLUMNS), grain, pool_items, job) &&
           td_keep_going(context);
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_argument *arguments = node->arguments;
    const td_tensor *table = &arguments[TABLE].tensor;
    const td_tensor *indices = &arguments[INDICES].tensor, *offsets = &arguments[OFFSETS].tensor;
    if (table->rank != 2) {
        return td_invalid(context, "`table` has shape %s but must be [rows, columns]",
                          td_tensor_shape_text(table).text);
    }
    pooling_job job = {.pooling = {.cancel = td_cancel_flag(context),
                                   .mode = (bag_mode)arguments[MODE].integer,
                                   .dtype = table->dtype,
                                   .table = table->data,
                                   .width = (size_t)table->shape[1],
                                   .indices = indices->data,
                                   .index_count = indices->count,
                                   .offsets = offsets->data,
                                   .bag_count = offsets->count},
                       .kernels = bag_kernels(context)};
    if (!check_indices(context, indices, table->shape[0]) ||
        !check_offsets(context, offsets, indices->count) ||
        (arguments[WEIGHTS].present && !read_weights(context, &arguments[WEIGHTS].tensor, &job.pooling)) ||
        !td_tensor_new(context, table->dtype, 2, (int64_t[]){offsets->shape[0], table->shape[1]}, y)) {
        return false;
    }
    job.pooling.y = y->data;
    return y->count == 0 || pool_all(context, &job);
}

const td_op td_op_embedding_bag = {
    .name = "embedding_bag",
    .summary = "The sum, mean or maximum of each bag of a table's rows. An empty bag gives zeros.",
    .parameters = TD_PARAMETERS(
        // It shares no dtype with the weights, since that could convert a whole untyped table in every call.
        TD_PARAMETER("table", TD_TENSOR, "[rows, columns].", .dtypes = TD_FLOATS),
        TD_PARAMETER("indices", TD_TENSOR, "The rows of all bags, as one list. None is negative.",
                     .typing = TD_INDEX_DTYPE, .is_list = true),
        TD_PARAMETER("offsets", TD_TENSOR, "Where each bag starts in indices. The first is 0.",
                     .typing = TD_INDEX_DTYPE, .is_list = true),
        TD_PARAMETER(
            "mode", TD_WORD, "How a bag's rows are pooled.",
            .words = (const char *const[]){[BAG_SUM] = "sum", [BAG_MEAN] = "mean", [BAG_MAX] = "max", NULL},
            .fallback = "\"sum\""),
        TD_PARAMETER("weights", TD_TENSOR, "For sum, a factor for each index.", .dtypes = TD_FLOATS,
                     .optional = true, .is_list = true)),
    .results = TD_Y("[bags, columns], in the dtype of table."),
    .example_request = "{\"table\":[[1,2],[3,4],[5,6]],\"indices\":[0,2,1],\"offsets\":[0,2]}",
    .example_reply = "{\"y\":{\"dtype\":\"float64\",\"shape\":[2,2],\"data\":[[6.0,8.0],[3.0,4.0]]}}",
    .run = run,
};
