#include "ops/core/descriptor.h"
#include "ops/kernels/move.h"

enum { X, K, UPPER };

#define PIECE_BYTES ((size_t)1 << 19)

typedef struct {
    const char *x;
    char *y;
    size_t width, rows, columns;
    bool upper;
    // Row 0 changes between kept and cleared before this column, and each later row one column further on.
    int64_t first_edge;
} triangle;

static void write_run(const triangle *plan, size_t begin, size_t end, bool is_kept) {
    size_t at = begin * plan->width, bytes = (end - begin) * plan->width;
    if (bytes > 0 && is_kept) {
        TD_BY_RUN(bytes, td_move_run, plan->y + at, plan->x + at, bytes);
    } else if (bytes > 0) {
        td_fill_run(plan->y + at, 0, bytes);
    }
}

// A piece is a range of elements, so that a single long row is shared out too.
static void write_piece(void *argument, size_t begin, size_t end) {
    const triangle *plan = argument;
    size_t row = begin / plan->columns % plan->rows;
    for (size_t start = begin - begin % plan->columns; start < end; start += plan->columns) {
        size_t first = TD_MAX(start, begin), last = TD_MIN(start + plan->columns, end);
        size_t edge = start + (size_t)TD_MAX(plan->first_edge + (int64_t)row, 0);
        edge = TD_MIN(TD_MAX(edge, first), last);
        write_run(plan, first, edge, !plan->upper);
        write_run(plan, edge, last, plan->upper);
        row = row + 1 < plan->rows ? row + 1 : 0;
    }
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_tensor *x = &node->arguments[X].tensor;
    if (x->rank < 2) {
        return td_invalid(context, "`x` has shape %s but must have at least 2 axes",
                          td_tensor_shape_text(x).text);
    }
    if (x->count == 0) {
        *y = *x;
        return true;
    }
    if (!td_tensor_new(context, x->dtype, x->rank, x->shape, y)) {
        return false;
    }
    int64_t rows = x->shape[x->rank - 2], columns = x->shape[x->rank - 1];
    int64_t diagonal = TD_MIN(TD_MAX(node->arguments[K].integer, -rows), columns);
    bool upper = node->arguments[UPPER].integer;
    triangle plan = {.x = x->data,
                     .y = y->data,
                     .width = td_dtype_size(x->dtype),
                     .rows = (size_t)rows,
                     .columns = (size_t)columns,
                     .upper = upper,
                     .first_edge = upper ? diagonal : diagonal + 1};
    return td_parallel(context, x->count, PIECE_BYTES / plan.width, write_piece, &plan);
}

const td_op td_op_trilu = {
    .name = "trilu",
    .summary = "Keeps the upper or the lower triangle of each matrix, and sets the rest to zero.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "Matrices on the last two axes.", .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER(
            "k", TD_INTEGER,
            "The diagonal that is the triangle's edge, and is kept. 0 is the main one, and 1 is above it.",
            .fallback = "0"),
        TD_PARAMETER("upper", TD_BOOLEAN, "Whether the part above that diagonal stays, or the part below.",
                     .fallback = "true")),
    .results = TD_Y("The triangles, in x's shape. The zero of strings is the empty string."),
    .flags = TD_MOVES | TD_READS_IN_PLACE,
    .example_request = "{\"x\":[[1,2,3],[4,5,6]]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,3],\"data\":[[1,2,3],[0,5,6]]}}",
    .run = run,
};
