// Seen as matrices of bytes, the inputs stand side by side. The work is cut by the result, so that each part
// of it is written in one go, however many and however narrow the inputs are.
#include "ops/core/axes.h"
#include "ops/core/descriptor.h"
#include "ops/kernels/copy.h"
#include "ops/kernels/weave.h"

#include <inttypes.h>
#include <string.h>

enum { X, AXIS };

#define PIECE_BYTES ((size_t)256 << 10)
#define STAGE_BYTES ((size_t)16 << 10)
#define MOST_WOVEN 16

// An input that is not empty, and its columns in the result.
typedef struct {
    const char *from;
    size_t begin, end;
} concat_part;

typedef struct {
    const copy_table *kernels;
    char *to;
    size_t rows, columns;
    size_t piece_rows, pieces_across;
    concat_part *parts;
    size_t part_count;
} concat_plan;

static size_t find_part(const concat_plan *plan, size_t column) {
    size_t low = 0, high = plan->part_count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (plan->parts[middle].end <= column) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void copy_runs(const copy_table *kernels, char *to, const char *from, size_t run, copy_axis rows) {
    const copy_axis once = {1, 0, 0};
    if (td_is_width(run)) {
        kernels->gather(to, from, &(copy_block){run, rows, once, once});
    } else {
        kernels->rows(to, from, &(copy_block){1, {run, 1, 1}, rows, once});
    }
}

static void write_piece(void *argument, size_t piece, size_t next_piece) {
    (void)next_piece;
    const concat_plan *plan = argument;
    size_t row = piece / plan->pieces_across * plan->piece_rows;
    size_t column = piece % plan->pieces_across * PIECE_BYTES;
    size_t rows = TD_MIN(plan->piece_rows, plan->rows - row);
    size_t end = TD_MIN(column + PIECE_BYTES, plan->columns);
    for (const concat_part *part = &plan->parts[find_part(plan, column)]; column < end; part++) {
        size_t step = part->end - part->begin, run = TD_MIN(part->end, end) - column;
        copy_runs(plan->kernels, plan->to + row * plan->columns + column,
                  part->from + row * step + (column - part->begin), run,
                  (copy_axis){rows, (ptrdiff_t)plan->columns, (ptrdiff_t)step});
        column += run;
    }
}

// Whether the parts are a few planes, of which the result takes one element each in turn.
static bool is_woven(const concat_plan *plan) {
    size_t width = plan->parts[0].end;
    bool woven = plan->part_count >= 2 && plan->part_count <= MOST_WOVEN && td_is_width(width);
    // More planes than the weave takes are transposed, which needs a whole square across.
    woven = woven && (plan->part_count <= TD_MAX_WAYS || plan->columns >= COPY_SQUARE_BYTES);
    for (size_t i = 0; woven && i < plan->part_count; i++) {
        woven = plan->parts[i].end == (i + 1) * width;
    }
    return woven;
}

// The kernel needs evenly spaced planes, so the parts are first copied to the stack.
static void weave_rows(void *argument, size_t begin, size_t end) {
    const concat_plan *plan = argument;
    _Alignas(TD_CACHE_LINE) char stage[STAGE_BYTES];
    size_t width = plan->parts[0].end;
    size_t plane_bytes = STAGE_BYTES / plan->part_count / TD_CACHE_LINE * TD_CACHE_LINE;
    copy_fn *kernel = plan->part_count <= TD_MAX_WAYS ? plan->kernels->weave : plan->kernels->transpose;
    for (size_t row = begin; row < end; row += plane_bytes / width) {
        size_t rows = TD_MIN(plane_bytes / width, end - row);
        for (size_t i = 0; i < plan->part_count; i++) {
            memcpy(stage + i * plane_bytes, plan->parts[i].from + row * width, rows * width);
        }
        copy_block block = {width,
                            {plan->part_count, (ptrdiff_t)width, (ptrdiff_t)plane_bytes},
                            {rows, (ptrdiff_t)plan->columns, (ptrdiff_t)width},
                            {1, 0, 0}};
        kernel(plan->to + row * plan->columns, stage, &block);
    }
}

static bool join(td_context *context, const td_values *inputs, int axis, td_tensor *y) {
    concat_plan plan = {.kernels = copy_kernels(context),
                        .to = y->data,
                        .rows = td_around_axis(y, axis).outer,
                        .parts = td_allocate(context, inputs->count, sizeof(concat_part))};
    if (!plan.parts) {
        return false;
    }
    plan.columns = td_tensor_bytes(y) / plan.rows;
    for (size_t i = 0, column = 0; i < inputs->count; i++) {
        const td_tensor *x = &inputs->items[i].tensor;
        if (x->count > 0) {
            size_t end = column + td_tensor_bytes(x) / plan.rows;
            plan.parts[plan.part_count++] = (concat_part){x->data, column, end};
            column = end;
        }
    }
    plan.piece_rows = TD_MAX(PIECE_BYTES / plan.columns, 1);
    if (is_woven(&plan)) {
        return td_parallel(context, plan.rows, plan.piece_rows, weave_rows, &plan);
    }
    plan.pieces_across = td_piece_count(plan.columns, PIECE_BYTES);
    size_t pieces = td_piece_count(plan.rows, plan.piece_rows) * plan.pieces_across;
    return td_parallel(context, pieces, 1, write_piece, &plan);
}

static bool lines_up(const td_tensor *a, const td_tensor *b, int axis) {
    bool same = a->rank == b->rank;
    for (int other = 0; same && other < a->rank; other++) {
        same = other == axis || a->shape[other] == b->shape[other];
    }
    return same;
}

static bool joined_shape(td_context *context, const td_values *inputs, int axis, int64_t *shape) {
    const td_tensor *first = &inputs->items[0].tensor;
    memcpy(shape, first->shape, (size_t)first->rank * sizeof *shape);
    for (size_t i = 1; i < inputs->count; i++) {
        const td_tensor *x = &inputs->items[i].tensor;
        if (!lines_up(first, x, axis)) {
            return td_invalid(context,
                              "`x%zu` has shape %s and `x0` has %s, but they may differ only on axis %d", i,
                              td_tensor_shape_text(x).text, td_tensor_shape_text(first).text, axis);
        }
        if (__builtin_add_overflow(shape[axis], x->shape[axis], &shape[axis])) {
            return td_fail(context, TD_TOO_LARGE,
                           "axis %d overflows 64 bits with the %" PRId64
                           " of `x%zu`, which is beyond any max_memory",
                           axis, x->shape[axis], i);
        }
    }
    return true;
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_values *inputs = &node->arguments[X].values;
    const td_tensor *first = &inputs->items[0].tensor;
    td_tensor *y = &results[0];
    int axis;
    int64_t shape[TD_MAX_RANK];
    if (!td_axis_resolve(context, "axis", node->arguments[AXIS].integer, first->rank, &axis) ||
        !joined_shape(context, inputs, axis, shape)) {
        return false;
    }
    if (inputs->count == 1) {
        *y = *first;
        return true;
    }
    return td_tensor_new(context, first->dtype, first->rank, shape, y) &&
           (y->count == 0 || join(context, inputs, axis, y));
}

const td_op td_op_concat = {
    .name = "concat",
    .summary = "Joins tensors along one axis.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSORS, "Tensors of one dtype and rank, whose sizes agree on every other axis.",
                     .typing = TD_SHARED_DTYPE, .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER("axis", TD_INTEGER, "The axis to join along.")),
    .results = TD_Y("x0, then x1 and so on."),
    .flags = TD_MOVES | TD_READS_IN_PLACE | TD_WRITES_IN_PLACE,
    .example_request = "{\"x0\":[[1,2],[3,4]],\"x1\":[[5],[6]],\"axis\":1}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,3],\"data\":[[1,2,5],[3,4,6]]}}",
    .run = run,
};
