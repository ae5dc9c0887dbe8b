#include "ops/core/descriptor.h"
#include "ops/vision/sampling.h"
#include "ops/vision/working.h"

enum { X, GRID, MODE, PADDING_MODE, ALIGN_CORNERS };

static const char *const MODES[] = {"linear", "nearest", "cubic", NULL};
static const char *const PADDINGS[] = {"zeros", "border", "reflection", NULL};

typedef struct {
    grid_space space;
    td_tensor grid;
} grid_details;

static void fill_block(const sampling *task, sample_block block) {
    const grid_details *details = task->details;
    size_t first = (block.group * task->points + block.first_point) * (size_t)details->space.axes;
    stencil at;
    task->loops->locate(&at, (const char *)details->grid.data + first * td_dtype_size(details->grid.dtype),
                        block.points, &details->space);
    for (size_t channel = block.first_channel; channel < block.first_channel + block.channels; channel++) {
        void *to = td_sample_target(task, block, channel);
        const void *from = td_sample_source(task, block.group, channel);
        if (details->space.mode == GRID_NEAREST) {
            task->loops->pick(to, from, &at, td_dtype_size(task->x.dtype));
        } else {
            task->loops->sum(to, from, &at, false);
        }
    }
}

static bool check_shapes(td_context *context, const td_tensor *x, const td_tensor *grid) {
    int axes = x->rank - 2;
    if (axes < 1 || axes > STENCIL_MAX_AXES) {
        return td_invalid(context, "`x` has shape %s but must be [N,C,W], [N,C,H,W] or [N,C,D,H,W]",
                          td_tensor_shape_text(x).text);
    }
    if (grid->rank != x->rank || grid->shape[0] != x->shape[0] || grid->shape[x->rank - 1] != axes) {
        return td_invalid(context,
                          "`grid` has shape %s, but for `x` %s it needs the same rank and first axis, and a "
                          "last axis of %d",
                          td_tensor_shape_text(grid).text, td_tensor_shape_text(x).text, axes);
    }
    return true;
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_argument *arguments = node->arguments;
    const td_tensor *x = &arguments[X].tensor, *grid = &arguments[GRID].tensor;
    grid_details details = {.space = {.mode = (grid_mode)arguments[MODE].integer,
                                      .padding = (grid_padding)arguments[PADDING_MODE].integer,
                                      .aligns_corners = arguments[ALIGN_CORNERS].integer,
                                      .axes = x->rank - 2}};
    grid_space *space = &details.space;
    if (!check_shapes(context, x, grid)) {
        return false;
    }
    int64_t shape[2 + STENCIL_MAX_AXES] = {x->shape[0], x->shape[1]};
    size_t corners = 1;
    for (int axis = 0; axis < space->axes; axis++) {
        shape[2 + axis] = grid->shape[1 + axis];
        // td_sample refuses a longer axis.
        space->sizes[axis] = (int32_t)TD_MIN(x->shape[2 + axis], STENCIL_MAX_PLANE);
        corners *= grid_taps(space->mode);
    }
    bool picks = space->mode == GRID_NEAREST;
    td_dtype real =
        picks || grid->dtype == TD_FLOAT64 ? td_working_float(grid->dtype) : td_working_float(x->dtype);
    sampling task = {.fill = fill_block, .details = &details};
    return td_working_cast(context, grid, real, &details.grid) &&
           td_working_cast(context, x, picks ? x->dtype : real, &task.x) &&
           td_tensor_new(context, task.x.dtype, x->rank, shape, &task.y) &&
           td_sample(context, &task, real, corners) && td_working_cast(context, &task.y, x->dtype, y);
}

const td_op td_op_grid_sample = {
    .name = "grid_sample",
    .summary = "Samples every channel at the points of a grid, which warps an image.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "[N,C,W], [N,C,H,W] or [N,C,D,H,W].", .typing = TD_SHARED_DTYPE),
        TD_PARAMETER(
            "grid", TD_TENSOR,
            "For images, [N,height,width,2]. Coordinates run from -1 to 1, and the last axis's comes "
            "first.",
            .dtypes = TD_FLOATS),
        TD_PARAMETER("mode", TD_WORD, "The filter.", .fallback = "\"linear\"", .words = MODES),
        TD_PARAMETER("padding_mode", TD_WORD, "What lies outside x.", .fallback = "\"zeros\"",
                     .words = PADDINGS),
        TD_PARAMETER("align_corners", TD_BOOLEAN,
                     "-1 and 1 are the centres of the outermost elements, not their outer edges.",
                     .fallback = "false")),
    .results = TD_Y("For images, [N,C,height,width]. Integers are rounded to the nearest."),
    .flags = TD_PREFERS_FLOAT,
    .example_request = "{\"x\":[[[2,4]]],\"grid\":[[[-0.5],[0],[1]]]}",
    .example_reply = "{\"y\":{\"dtype\":\"float64\",\"shape\":[1,1,3],\"data\":[[[2.0,3.0,2.0]]]}}",
    .run = run,
};
