#include "ops/core/descriptor.h"
#include "ops/kernels/affine.h"
#include "ops/kernels/map.h"
#include "tensord/scalar.h"

#include <string.h>

#define BLOCK_POINTS (MAP_BLOCK / 4)
#define GRAIN ((size_t)1 << 15)

enum { X, SIZE, ALIGN_CORNERS };

typedef struct {
    const td_context *context;
    const td_tensor *matrices, *y;
    bool aligns_corners;
} grid_task;

// Element i of an axis lies at (2 * i + 1 - length) / extent.
static double extent_of(const grid_task *task, size_t length) {
    return (double)TD_MAX(length - task->aligns_corners, 1);
}

// The row of the grid that holds `point`, from there on. Column k of a matrix is for the k-th axis from the
// end.
static affine_line line_from(const grid_task *task, size_t point) {
    int axes = task->y->rank - 2;
    affine_line line = {.coordinates = axes};
    double places[4] = {0};
    for (int column = 0; column < axes; column++) {
        size_t length = (size_t)task->y->shape[axes - column];
        double centred = 2 * (double)(point % length) + 1 - (double)length;
        places[column] = centred / extent_of(task, length);
        if (column == 0) {
            line.first = centred;
            line.extent = extent_of(task, length);
        }
        point /= length;
    }
    places[axes] = 1;
    const td_tensor *matrices = task->matrices;
    size_t at = point * (size_t)(axes * (axes + 1));
    for (int row = 0; row < axes; row++) {
        line.direction[row] = td_load_float(matrices->dtype, matrices->data, at++);
        for (int column = 1; column <= axes; column++) {
            line.origin[row] += td_load_float(matrices->dtype, matrices->data, at++) * places[column];
        }
    }
    return line;
}

static void grid_piece(void *argument, size_t begin, size_t end) {
    const grid_task *task = argument;
    const td_tensor *y = task->y;
    size_t axes = (size_t)y->rank - 2, width = (size_t)y->shape[axes];
    double block[MAP_BLOCK];
    while (begin < end) {
        size_t count = TD_MIN(TD_MIN(end - begin, width - begin % width), BLOCK_POINTS);
        char *to = (char *)y->data + begin * axes * td_dtype_size(y->dtype);
        affine_line line = line_from(task, begin);
        affine_kernels(task->context)
            ->points(y->dtype == TD_FLOAT64 ? (double *)to : block, (int)count, &line);
        if (y->dtype != TD_FLOAT64) {
            cast_kernels(task->context)->convert(y->dtype, to, TD_FLOAT64, block, count * axes);
        }
        begin += count;
    }
}

static bool check_shapes(td_context *context, const td_tensor *x, const td_argument *size) {
    if (x->rank != 3 || (x->shape[1] != 2 && x->shape[1] != 3) || x->shape[2] != x->shape[1] + 1) {
        return td_invalid(context, "`x` has shape %s but must be [N,2,3] or [N,3,4]",
                          td_tensor_shape_text(x).text);
    }
    bool fits = size->length == x->shape[1] + 2 && size->list[0] == x->shape[0];
    for (int i = 0; i < size->length; i++) {
        fits &= size->list[i] >= 0;
    }
    return fits || td_invalid(context, "`size` is %s, but for `x` %s it must be a shape %s with the same N",
                              td_list_text(size->length, size->list).text, td_tensor_shape_text(x).text,
                              x->shape[1] == 2 ? "[N,C,H,W]" : "[N,C,D,H,W]");
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_tensor *x = &node->arguments[X].tensor;
    const td_argument *size = &node->arguments[SIZE];
    if (!check_shapes(context, x, size)) {
        return false;
    }
    size_t axes = (size_t)x->shape[1];
    int64_t shape[5] = {x->shape[0]};
    memcpy(shape + 1, size->list + 2, axes * sizeof *shape);
    shape[axes + 1] = x->shape[1];
    grid_task task = {context, x, y, node->arguments[ALIGN_CORNERS].integer};
    return td_tensor_new(context, x->dtype, size->length, shape, y) &&
           td_parallel(context, y->count / axes, GRAIN, grid_piece, &task);
}

const td_op td_op_affine_grid = {
    .name = "affine_grid",
    .summary = "The grid with which grid_sample applies affine maps.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "The matrices, which ONNX calls theta: [N,2,3] or [N,3,4].",
                     .dtypes = TD_FLOATS),
        TD_PARAMETER("size", TD_LIST, "The shape that grid_sample is to give: N,C,H,W or N,C,D,H,W."),
        TD_PARAMETER("align_corners", TD_BOOLEAN, "As for grid_sample.", .fallback = "false")),
    .results = TD_Y("[N,H,W,2] or [N,D,H,W,3]."),
    .example_request = "{\"x\":[[[1,0,0],[0,1,0]]],\"size\":[1,1,1,2]}",
    .example_reply =
        "{\"y\":{\"dtype\":\"float64\",\"shape\":[1,1,2,2],\"data\":[[[[-0.5,0.0],[0.5,0.0]]]]}}",
    .run = run,
};
