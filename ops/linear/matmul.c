#include "ops/linear/matmul.h"
#include "ops/core/axes.h"
#include "ops/core/descriptor.h"
#include "ops/elementwise/working_cast.h"
#include "ops/layout/fill.h"
#include "ops/linear/batched.h"

#include <inttypes.h>

// An operand as a stack of matrices, after any transposition.
typedef struct {
    const td_tensor *tensor;
    int64_t rows, columns;
    bool is_transposed;
} operand;

// A vector is a row in `a`, and a column in `b`.
static operand operand_of(const td_node *node, int which) {
    const td_tensor *x = &node->arguments[which].tensor;
    bool is_transposed = x->rank == 1 ? which == B : node->arguments[TRANS_A + which].integer;
    return (operand){x, td_size_from_end(x, !is_transposed), td_size_from_end(x, is_transposed),
                     is_transposed};
}

static const char *transposition_text(operand x) {
    return x.is_transposed && x.tensor->rank > 1 ? ", transposed," : "";
}

static bool describe_result(td_context *context, operand a, operand b, td_tensor *y) {
    if (a.columns != b.rows) {
        return td_invalid(context, "`a` %s%s has rows of %" PRId64 " but `b` %s%s has columns of %" PRId64,
                          td_tensor_shape_text(a.tensor).text, transposition_text(a), a.columns,
                          td_tensor_shape_text(b.tensor).text, transposition_text(b), b.rows);
    }
    int64_t shape[TD_MAX_RANK];
    int rank = 0;
    for (int back = TD_MAX(a.tensor->rank, b.tensor->rank) - 1; back >= 2; back--) {
        int64_t in_a = td_size_from_end(a.tensor, back), in_b = td_size_from_end(b.tensor, back);
        if (in_a != in_b && in_a != 1 && in_b != 1) {
            return td_invalid(
                context, "`a` %s and `b` %s do not broadcast: axis %d has sizes %" PRId64 " and %" PRId64,
                td_tensor_shape_text(a.tensor).text, td_tensor_shape_text(b.tensor).text, -1 - back, in_a,
                in_b);
        }
        shape[rank++] = in_a == 1 ? in_b : in_a;
    }
    if (a.tensor->rank > 1) {
        shape[rank++] = a.rows;
    }
    if (b.tensor->rank > 1) {
        shape[rank++] = b.columns;
    }
    return td_tensor_describe(context, a.tensor->dtype, rank, shape, y);
}

static td_dtype working_dtype(td_dtype dtype) {
    if (td_dtype_size(dtype) >= 4) {
        return dtype;
    }
    return td_dtype_in(dtype, TD_HALVES) ? TD_FLOAT32 : TD_INT32;
}

static strided_matrix matrix_of(operand x, const void *data) {
    return x.is_transposed ? (strided_matrix){data, 1, (size_t)x.rows}
                           : (strided_matrix){data, (size_t)x.columns, 1};
}

static void add_batch_axes(product_batch *batch, operand a, operand b) {
    size_t a_step = (size_t)(a.rows * a.columns), b_step = (size_t)(b.rows * b.columns);
    for (int back = 2; back < TD_MAX(a.tensor->rank, b.tensor->rank); back++) {
        size_t in_a = (size_t)td_size_from_end(a.tensor, back),
               in_b = (size_t)td_size_from_end(b.tensor, back);
        td_batch_add_axis(batch,
                          (batch_axis){TD_MAX(in_a, in_b), in_a > 1 ? a_step : 0, in_b > 1 ? b_step : 0});
        a_step *= in_a;
        b_step *= in_b;
    }
}

static bool multiply(td_context *context, operand a, operand b, td_tensor *y) {
    td_dtype dtype = working_dtype(y->dtype);
    td_tensor wide_a, wide_b, wide_y;
    if (!td_working_cast(context, a.tensor, dtype, &wide_a) ||
        !td_working_cast(context, b.tensor, dtype, &wide_b) ||
        !td_tensor_new(context, dtype, y->rank, y->shape, &wide_y)) {
        return false;
    }
    product_batch batch = {.dtype = dtype,
                           .first = {.rows = (size_t)a.rows,
                                     .columns = (size_t)b.columns,
                                     .depth = (size_t)a.columns,
                                     .a = matrix_of(a, wide_a.data),
                                     .b = matrix_of(b, wide_b.data),
                                     .y = wide_y.data}};
    add_batch_axes(&batch, a, b);
    return td_batch_multiply(context, &batch) && td_working_cast(context, &wide_y, y->dtype, y);
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    operand a = operand_of(node, A), b = operand_of(node, B);
    if (a.tensor->rank == 0 || b.tensor->rank == 0) {
        return td_invalid(context,
                          "%s has rank 0 but must be a vector or matrices; mul multiplies by a number",
                          a.tensor->rank == 0 ? "`a`" : "`b`");
    }
    if (!describe_result(context, a, b, y)) {
        return false;
    }
    return y->count > 0 && a.columns > 0 ? multiply(context, a, b, y)
                                         : td_tensor_filled(context, y->dtype, y->rank, y->shape, 0, y);
}

const td_op td_op_matmul = {
    .name = "matmul",
    .summary = "Multiplies matrices, as NumPy's matmul. The axes before the last two broadcast.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("a", TD_TENSOR, "[..., m, k], or a vector [k].", .typing = TD_SHARED_DTYPE,
                     .dtypes = TD_NUMBERS),
        TD_PARAMETER("b", TD_TENSOR, "[..., k, n], or a vector [k].", .typing = TD_SHARED_DTYPE,
                     .dtypes = TD_NUMBERS),
        TD_PARAMETER("trans_a", TD_BOOLEAN, "Whether a is [..., k, m]. A vector is left as it is.",
                     .fallback = "false"),
        TD_PARAMETER("trans_b", TD_BOOLEAN, "Whether b is [..., n, k], such as a table of n embeddings.",
                     .fallback = "false")),
    .results = TD_Y("[..., m, n], without m or n where that operand is a vector."),
    .flags = TD_ARITHMETIC,
    .example_request = "{\"a\":[[1,2],[3,4]],\"b\":[[5,6],[7,8]]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,2],\"data\":[[19,22],[43,50]]}}",
    .run = run,
};
