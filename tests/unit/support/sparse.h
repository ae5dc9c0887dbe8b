// Sparse entries for tests, and a plain reference for their order.
#ifndef TESTS_UNIT_SUPPORT_SPARSE_H
#define TESTS_UNIT_SUPPORT_SPARSE_H

#include "tests/unit/support/support.h"

// `INDICES(context, 2, 0, 1, 1, 0)` is [[0,1],[1,0]], and `LIST(context, 2, 3)` is [2,3], both int64.
#define LIST(context, ...)                                                                                   \
    list_of(context, (int)TD_COUNT(((int64_t[]){__VA_ARGS__})), (int64_t[]){__VA_ARGS__})
#define INDICES(context, rank, ...) as_rows(LIST(context, __VA_ARGS__), rank)

td_tensor as_rows(td_tensor flat, int rank);

// Indices of shape [count, 0].
td_tensor rows_of_rank_0(td_context *context, int64_t count);

// [count, rank] coordinates, uniform within `shape`.
td_tensor random_indices(td_context *context, test_random *random, int64_t count, int rank,
                         const int64_t *shape);

// The arguments `indices`, `values` and `shape`, without those whose data is NULL.
#define LEFT_OUT ((td_tensor){0})
td_values sparse_inputs(td_context *context, td_tensor indices, td_tensor values, td_tensor shape);

int compare_rows(const int64_t *a, const int64_t *b, int64_t rank);

// The row numbers in stable lexicographic order.
size_t *sorted_order(td_context *context, const td_tensor *indices);

// tensor[order] along the first axis.
td_tensor take_rows(td_context *context, const td_tensor *tensor, const size_t *order);

void assert_result(const td_values *results, const char *name, td_tensor expected);

// Divides integer values by the most entries that share a row of `indices`, so that every sum fits.
void make_sums_fit(td_context *context, const td_tensor *indices, const td_tensor *values);

#endif
