#include "ops/linear/batched.h"

// A piece has about this many terms. With few rows memory is the limit, and a term costs as much as this
// many.
#define PIECE_TERMS ((size_t)1 << 23)
#define UNPACKED_COST 16
// Setting up a product, or storing an element, costs as much as this many terms.
#define PRODUCT_COST 256
#define ELEMENT_COST 16
// Packing a block of b is repaid by this many rows, a multiple of every tile's height.
#define BLOCK_ROWS 264
// From this depth on, one block that is too long for a piece is split by its runs.
#define DEEP (4 * PRODUCT_RUN)
// The direct method is for products of up to this many terms, and for a b of up to this many elements.
#define DIRECT_TERMS 1024
#define DIRECT_B 64

// The unit of work is a block of y in one product. Neighbouring units are the same block in the next product.
typedef struct {
    product_batch batch;
    product_fn *method;
    size_t products, block_rows, block_columns, blocks_across;
} product_plan;

void td_batch_add_axis(product_batch *batch, batch_axis axis) {
    batch_axis *inner = &batch->axes[TD_MAX(batch->axis_count - 1, 0)];
    if (batch->axis_count > 0 && axis.a_step == inner->size * inner->a_step &&
        axis.b_step == inner->size * inner->b_step) {
        inner->size *= axis.size;
    } else if (axis.size > 1) {
        batch->axes[batch->axis_count++] = axis;
    }
}

// Matrices that follow each other and share their b are one tall matrix.
static void stack_rows(product_batch *batch) {
    dense_product *product = &batch->first;
    batch_axis *inner = &batch->axes[0];
    if (batch->axis_count > 0 && inner->b_step == 0 &&
        inner->a_step == product->rows * product->a.row_stride) {
        product->rows *= inner->size;
        batch->axis_count--;
        for (int axis = 0; axis < batch->axis_count; axis++) {
            batch->axes[axis] = batch->axes[axis + 1];
        }
    }
}

static strided_matrix transposed(strided_matrix matrix) {
    return (strided_matrix){matrix.data, matrix.column_stride, matrix.row_stride};
}

// Vectors run along the rows of y, so a lone column is computed as a row, which has the same bytes.
static void transpose_product(product_batch *batch) {
    dense_product given = batch->first;
    batch->first.rows = given.columns;
    batch->first.columns = given.rows;
    batch->first.a = transposed(given.b);
    batch->first.b = transposed(given.a);
    for (batch_axis *axis = batch->axes; axis < batch->axes + batch->axis_count; axis++) {
        *axis = (batch_axis){axis->size, axis->b_step, axis->a_step};
    }
}

static const product_methods *methods_for(const td_context *context, td_dtype dtype) {
    const product_table *table = product_kernels(context);
    if (td_dtype_in(dtype, TD_FLOATS)) {
        return dtype == TD_FLOAT32 ? &table->float32 : &table->float64;
    }
    return td_dtype_size(dtype) == 4 ? &table->uint32 : &table->uint64;
}

static product_fn *choose_method(const product_methods *methods, const dense_product *product) {
    size_t b_count = product->depth * product->columns;
    if (b_count <= DIRECT_B || b_count <= DIRECT_TERMS / product->rows) {
        return methods->direct;
    }
    if (product->b.column_stride == 1) {
        return product->rows <= PRODUCT_STREAMED_ROWS ? methods->streamed : methods->packed;
    }
    return product->rows == 1 ? methods->dotted : methods->packed;
}

// Returns the number of blocks in a piece.
static size_t choose_blocks(product_plan *plan, const product_methods *methods) {
    const dense_product *product = &plan->batch.first;
    size_t bytes = plan->method == methods->streamed ? PRODUCT_STREAMED_BYTES : PRODUCT_PACKED_BYTES;
    plan->block_columns = TD_MIN(product->columns, bytes / td_dtype_size(plan->batch.dtype));
    plan->block_rows = TD_MIN(product->rows, BLOCK_ROWS);
    plan->blocks_across = td_piece_count(product->columns, plan->block_columns);
    size_t cost = plan->method == methods->packed ? 1 : UNPACKED_COST;
    size_t element_terms = TD_MIN(product->depth, PIECE_TERMS) * cost + ELEMENT_COST;
    return PIECE_TERMS / (plan->block_rows * plan->block_columns * element_terms + PRODUCT_COST);
}

static dense_product block_of(const product_plan *plan, size_t block, size_t number) {
    dense_product part = plan->batch.first;
    size_t row = block / plan->blocks_across * plan->block_rows;
    size_t column = block % plan->blocks_across * plan->block_columns;
    size_t a_offset = row * part.a.row_stride, b_offset = column * part.b.column_stride;
    size_t width = td_dtype_size(plan->batch.dtype);
    part.y = (char *)part.y + ((number * part.rows + row) * part.y_stride + column) * width;
    for (const batch_axis *axis = plan->batch.axes; number > 0; number /= axis++->size) {
        a_offset += number % axis->size * axis->a_step;
        b_offset += number % axis->size * axis->b_step;
    }
    part.a.data = (const char *)part.a.data + a_offset * width;
    part.b.data = (const char *)part.b.data + b_offset * width;
    part.rows = TD_MIN(plan->block_rows, part.rows - row);
    part.columns = TD_MIN(plan->block_columns, part.columns - column);
    return part;
}

// Along the innermost axis it steps from product to product, as dividing would cost more than a tiny one.
static void multiply_piece(void *argument, size_t begin, size_t end) {
    const product_plan *plan = argument;
    const dense_product *whole = &plan->batch.first;
    batch_axis inner = plan->batch.axis_count ? plan->batch.axes[0] : (batch_axis){.size = 1};
    size_t width = td_dtype_size(plan->batch.dtype);
    while (begin < end) {
        dense_product part = block_of(plan, begin / plan->products, begin % plan->products);
        size_t stop = TD_MIN(end, begin - begin % inner.size + inner.size);
        plan->method(&part);
        while (++begin < stop) {
            part.a.data = (const char *)part.a.data + inner.a_step * width;
            part.b.data = (const char *)part.b.data + inner.b_step * width;
            part.y = (char *)part.y + whole->rows * whole->y_stride * width;
            plan->method(&part);
        }
    }
}

// Returns the number of units in all, and sets the number in a piece.
static size_t make_plan(const product_methods *methods, product_plan *plan, size_t *grain) {
    plan->products = 1;
    for (int axis = 0; axis < plan->batch.axis_count; axis++) {
        plan->products *= plan->batch.axes[axis].size;
    }
    plan->method = choose_method(methods, &plan->batch.first);
    *grain = choose_blocks(plan, methods);
    return td_piece_count(plan->batch.first.rows, plan->block_rows) * plan->blocks_across * plan->products;
}

static bool multiply_by_blocks(td_context *context, const product_methods *methods,
                               const product_batch *batch) {
    product_plan plan = {.batch = *batch};
    size_t grain, units = make_plan(methods, &plan, &grain);
    return td_parallel(context, units, grain, multiply_piece, &plan);
}

typedef struct {
    const product_methods *methods;
    char *y, *sums;
    size_t width, count, runs;
} run_sums;

static void add_runs_piece(void *argument, size_t begin, size_t end) {
    const run_sums *task = argument;
    size_t offset = begin * task->width;
    task->methods->add_runs(task->y + offset, task->sums + offset, end - begin, task->runs, task->count);
}

// A lone product's whole runs become a batch, and the last run one more product. Their sums take less memory
// than the operands, as y is one block.
static bool multiply_by_runs(td_context *context, const product_methods *methods,
                             const product_batch *whole) {
    const dense_product *product = &whole->first;
    size_t width = td_dtype_size(whole->dtype), count = product->rows * product->columns;
    size_t runs = td_piece_count(product->depth, PRODUCT_RUN);
    char *sums = td_allocate(context, runs, count * width);
    if (!sums) {
        return false;
    }
    batch_axis axis = {runs - 1, PRODUCT_RUN * product->a.column_stride, PRODUCT_RUN * product->b.row_stride};
    product_batch leading = *whole, last = *whole;
    td_batch_add_axis(&leading, axis);
    leading.first.depth = PRODUCT_RUN;
    leading.first.y = sums;
    last.first.depth -= axis.size * PRODUCT_RUN;
    last.first.a.data = (const char *)product->a.data + axis.size * axis.a_step * width;
    last.first.b.data = (const char *)product->b.data + axis.size * axis.b_step * width;
    last.first.y = sums + axis.size * count * width;
    return multiply_by_blocks(context, methods, &leading) && multiply_by_blocks(context, methods, &last) &&
           td_parallel(context, count, PRODUCT_RUN, add_runs_piece,
                       &(run_sums){methods, product->y, sums, width, count, runs});
}

bool td_batch_multiply(td_context *context, const product_batch *batch) {
    product_plan plan = {.batch = *batch};
    dense_product *product = &plan.batch.first;
    stack_rows(&plan.batch);
    if (product->columns == 1) {
        transpose_product(&plan.batch);
    }
    product->cancel = td_cancel_flag(context);
    product->y_stride = product->columns;
    const product_methods *methods = methods_for(context, batch->dtype);
    size_t grain, units = make_plan(methods, &plan, &grain);
    if (units == 1 && grain == 0 && product->depth >= DEEP) {
        return multiply_by_runs(context, methods, &plan.batch);
    }
    return td_parallel(context, units, grain, multiply_piece, &plan);
}
