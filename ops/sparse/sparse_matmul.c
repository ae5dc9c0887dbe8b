// Entries that come row by row are multiplied as they stand, and checked on the way. Others are scattered
// into float64 sums where b is narrow, and sorted first where it is wide.
#include "ops/kernels/sparse_product.h"
#include "ops/kernels/sparse_rows.h"
#include "ops/layout/fill.h"
#include "ops/sparse/triple.h"

#include <inttypes.h>

enum { B = SPARSE_TRIPLE };

#define PRODUCT_DTYPES (TD_SET(TD_FLOAT32) | TD_SET(TD_FLOAT64))
// The widest b for which scattering beats sorting.
#define SCATTER_WIDTH 8
// A piece has this many products. Visiting an entry costs as much as ENTRY_COST products.
#define PIECE ((size_t)1 << 20)
#define ENTRY_COST 16
// A part must be large enough to repay clearing and adding its sums.
#define MAX_PARTS 8
#define MIN_PART ((size_t)1 << 16)
#define ENTRIES_PER_SUM 8
// An aligned copy of b is worth making when each of its rows is read this often.
#define READS_PER_COPY 16

typedef struct {
    const sparse_product_table *kernels;
    sparse_product product;
    size_t grain;
    atomic_bool refused;
    // For scattering: [parts, sum_count], and the entries in each part.
    double *sums;
    size_t parts, sum_count, part_size;
} product_plan;

// Whether the rows at which the pieces end ascend within the shape, so that no two pieces write the same row.
static bool pieces_ascend(const product_plan *plan) {
    const sparse_product *product = &plan->product;
    int64_t before = 0;
    for (size_t begin = 0; begin < product->count; begin += plan->grain) {
        int64_t row = product->indices[2 * (TD_MIN(begin + plan->grain, product->count) - 1)];
        if (row < before || (size_t)row >= product->height) {
            return false;
        }
        before = row;
    }
    return true;
}

static void multiply_piece(void *argument, size_t begin, size_t end) {
    product_plan *plan = argument;
    if (!plan->refused && !plan->kernels->by_rows(&plan->product, begin, end)) {
        plan->refused = true;
    }
}

static bool try_by_rows(td_context *context, product_plan *plan, const sparse_triple *triple) {
    plan->product.indices = triple->indices.rows;
    plan->product.values = triple->values.data;
    plan->refused = !pieces_ascend(plan);
    return plan->refused || td_parallel(context, plan->product.count, plan->grain, multiply_piece, plan);
}

static void scatter_part(void *argument, size_t begin, size_t end) {
    product_plan *plan = argument;
    double *sums = plan->sums + begin / plan->part_size * plan->sum_count;
    for (size_t at = begin; at < end && !plan->refused && *plan->product.cancel == TD_OK; at += plan->grain) {
        if (!plan->kernels->scatter(&plan->product, at, TD_MIN(at + plan->grain, end), sums)) {
            plan->refused = true;
        }
    }
}

static void round_piece(void *argument, size_t begin, size_t end) {
    const product_plan *plan = argument;
    for (size_t part = 1; part < plan->parts; part++) {
        for (size_t at = begin; at < end; at++) {
            plan->sums[at] += plan->sums[part * plan->sum_count + at];
        }
    }
    plan->kernels->round(&plan->product, plan->sums, begin, end);
}

// Parts of the entries get sums of their own, so that they can run side by side.
static bool scatter(td_context *context, product_plan *plan, const sparse_triple *triple,
                    const td_tensor *y) {
    size_t count = plan->product.count;
    size_t worthwhile = count / TD_MAX(MIN_PART, ENTRIES_PER_SUM * plan->product.height);
    plan->parts = TD_MAX(1, TD_MIN(MAX_PARTS, worthwhile));
    plan->part_size = td_piece_count(count, plan->parts);
    plan->sum_count = y->count;
    plan->refused = false;
    td_tensor sums;
    if (!td_tensor_filled(context, TD_FLOAT64, 2, (int64_t[]){(int64_t)plan->parts, (int64_t)y->count}, 0,
                          &sums)) {
        return false;
    }
    plan->sums = sums.data;
    if (!td_parallel(context, count, plan->part_size, scatter_part, plan)) {
        return false;
    }
    return plan->refused ? td_sparse_validate(context, &triple->indices, "`indices`", triple->shape)
                         : td_parallel(context, y->count, SPARSE_PIECE, round_piece, plan);
}

// A row of b that starts within a cache line touches one line more than it needs, and half of its loads
// cross two lines. Returns b's data or an aligned copy.
static const void *aligned_rows(td_context *context, const td_tensor *b, size_t width, size_t entries) {
    if ((uintptr_t)b->data % TD_CACHE_LINE == 0 || width * td_dtype_size(b->dtype) % TD_CACHE_LINE != 0 ||
        entries / READS_PER_COPY <= (size_t)b->shape[0]) {
        return b->data;
    }
    void *copy = td_allocate(context, td_tensor_bytes(b), 1);
    return copy && td_copy(context, copy, b->data, td_tensor_bytes(b)) ? copy : NULL;
}

static bool multiply(td_context *context, sparse_triple *triple, const td_tensor *b, const td_tensor *y) {
    size_t width = y->count / (size_t)y->shape[0];
    product_plan plan = {.kernels = sparse_product_kernels(context),
                         .product = {.cancel = td_cancel_flag(context),
                                     .doubles = y->dtype == TD_FLOAT64,
                                     .count = triple->indices.count,
                                     .height = (size_t)y->shape[0],
                                     .depth = (size_t)b->shape[0],
                                     .width = width,
                                     .b = aligned_rows(context, b, width, triple->indices.count),
                                     .y = y->data},
                         .grain = PIECE / (width + ENTRY_COST) + 1};
    if (!plan.product.b || !try_by_rows(context, &plan, triple)) {
        return false;
    }
    if (!plan.refused) {
        return true;
    }
    // The failed attempt wrote only rows that have entries. Both methods below write those rows again.
    return width <= SCATTER_WIDTH
               ? scatter(context, &plan, triple, y)
               : sparse_triple_sort(context, triple) && try_by_rows(context, &plan, triple);
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    sparse_triple triple;
    if (!sparse_matrix_read(context, node->arguments, &triple)) {
        return false;
    }
    const td_tensor *b = &node->arguments[B].tensor;
    int64_t depth = triple.shape[1];
    if (b->rank < 1 || b->rank > 2 || b->shape[0] != depth) {
        return td_invalid(context,
                          "`b` has shape %s but must be [%" PRId64 "] or [%" PRId64
                          ",n], to match the columns of `shape` %s",
                          td_tensor_shape_text(b).text, depth, depth, td_list_text(2, triple.shape).text);
    }
    const int64_t shape[] = {triple.shape[0], b->rank == 2 ? b->shape[1] : 1};
    return td_tensor_filled(context, b->dtype, b->rank, shape, 0, y) &&
           (y->count > 0 ? multiply(context, &triple, b, y)
                         : td_sparse_validate(context, &triple.indices, "`indices`", triple.shape));
}

const td_op td_op_sparse_matmul = {
    .name = "sparse_matmul",
    .summary =
        "Multiplies a sparse matrix by a dense vector or matrix. Products add up in float64 and round once.",
    .parameters = TD_PARAMETERS(
        {SPARSE_INDICES_FIELDS}, {SPARSE_VALUES_FIELDS, .typing = TD_SHARED_DTYPE, .dtypes = PRODUCT_DTYPES},
        {SPARSE_MATRIX_SHAPE_FIELDS},
        TD_PARAMETER("b", TD_TENSOR, "[columns] or [columns, n], in the dtype of values.",
                     .typing = TD_SHARED_DTYPE, .dtypes = PRODUCT_DTYPES)),
    .results = TD_Y("[rows] or [rows, n].", .like = "values"),
    .flags = TD_PREFERS_FLOAT,
    .example_request = "{\"indices\":[[0,1],[1,0]],\"values\":[2,3],\"shape\":[2,2],\"b\":[10,20]}",
    .example_reply = "{\"y\":{\"dtype\":\"float64\",\"shape\":[2],\"data\":[40.0,30.0]}}",
    .run = run,
};
