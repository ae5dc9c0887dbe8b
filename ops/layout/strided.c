// Reduces a copy to its fewest axes, cuts it into boxes with long runs on both sides, and walks each box with
// the kernel that fits its innermost axes.
#include "ops/layout/strided.h"

#include "ops/kernels/copy.h"
#include "ops/kernels/weave.h"

#include <stdlib.h>

#define PIECE_BYTES ((size_t)256 << 10)
// A kernel that is given less than this spends its time on being called.
#define SMALL_BLOCK_BYTES 512
#define SHORT_AXIS 8
// Axes of size 1 stand in for those that a block lacks.
#define BLOCK_RANK 3
#define MAX_AXES (TD_MAX_STRIDED_RANK + BLOCK_RANK)

typedef struct {
    char *to;
    const char *from;
    size_t width;
    // Innermost first: in the destination's order, until arrange_loops puts them in that of the loops.
    int rank;
    copy_axis axes[MAX_AXES];
    // The size of a piece along each axis.
    size_t box[MAX_AXES];
    copy_fn *kernel;
} copy_plan;

void td_row_major_strides(int rank, const int64_t *shape, int64_t *strides) {
    int64_t stride = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        strides[axis] = stride;
        stride *= shape[axis];
    }
}

void td_strided_pack(td_strided *copy) {
    // Unsigned, since the product may wrap where an axis is empty.
    uint64_t stride = 1;
    for (int axis = copy->rank - 1; axis >= 0; axis--) {
        copy->axes[axis].to_stride = (int64_t)stride;
        stride *= (uint64_t)copy->axes[axis].size;
    }
}

// Inserts the axis in the destination's order, turned so that the destination runs forwards.
static void insert_axis(copy_plan *plan, td_strided_axis given) {
    ptrdiff_t width = (ptrdiff_t)plan->width;
    copy_axis axis = {(size_t)given.size, given.to_stride * width, given.from_stride * width};
    if (axis.to_step < 0) {
        plan->to += (given.size - 1) * axis.to_step;
        plan->from += (given.size - 1) * axis.from_step;
        axis = (copy_axis){axis.size, -axis.to_step, -axis.from_step};
    }
    int at = plan->rank++;
    for (; at > 0 && plan->axes[at - 1].to_step > axis.to_step; at--) {
        plan->axes[at] = plan->axes[at - 1];
    }
    plan->axes[at] = axis;
}

static bool continues(copy_axis inner, copy_axis outer) {
    ptrdiff_t size = (ptrdiff_t)inner.size;
    return outer.to_step == inner.to_step * size && outer.from_step == inner.from_step * size;
}

// Neighbours that are one axis on both sides become one.
static void join_neighbours(copy_plan *plan) {
    int kept = 0;
    for (int i = 0; i < plan->rank; i++) {
        if (kept > 0 && continues(plan->axes[kept - 1], plan->axes[i])) {
            plan->axes[kept - 1].size *= plan->axes[i].size;
        } else {
            plan->axes[kept++] = plan->axes[i];
        }
    }
    plan->rank = kept;
}

// An innermost run of 2, 4 or 8 bytes becomes one element.
static void widen_elements(copy_plan *plan) {
    if (plan->rank == 0 || !continues((copy_axis){plan->width, 1, 1}, plan->axes[0]) ||
        !td_is_width(plan->axes[0].size * plan->width)) {
        return;
    }
    plan->width *= plan->axes[0].size;
    plan->rank--;
    memmove(plan->axes, plan->axes + 1, (size_t)plan->rank * sizeof *plan->axes);
}

// How far apart the axis puts its elements on one side. An axis that does not move comes last.
static size_t reach(copy_axis axis, bool in_source) {
    ptrdiff_t step = in_source ? axis.from_step : axis.to_step;
    return step == 0 ? SIZE_MAX : (size_t)labs(step);
}

// The innermost axis, on one side, that the box does not yet cover, or -1. `run` counts the box's elements
// up to and along that axis.
static int open_axis(const copy_plan *plan, bool in_source, size_t *run) {
    int open = -1;
    for (int i = 0; i < plan->rank; i++) {
        if (plan->box[i] < plan->axes[i].size &&
            (open < 0 || reach(plan->axes[i], in_source) < reach(plan->axes[open], in_source))) {
            open = i;
        }
    }
    *run = 1;
    for (int i = 0; open >= 0 && i < plan->rank; i++) {
        *run *= reach(plan->axes[i], in_source) <= reach(plan->axes[open], in_source) ? plan->box[i] : 1;
    }
    return open;
}

// Doubles the box on whichever side has the shorter runs. An axis of up to 4 elements is never cut.
static void choose_box(copy_plan *plan) {
    size_t total = plan->width;
    for (int i = 0; i < plan->rank; i++) {
        total *= plan->axes[i].size;
    }
    for (int i = 0; i < plan->rank; i++) {
        plan->box[i] = total <= PIECE_BYTES ? plan->axes[i].size : 1;
    }
    for (size_t bytes = plan->width; bytes < PIECE_BYTES;) {
        size_t to_run, from_run;
        int to_axis = open_axis(plan, false, &to_run);
        int from_axis = open_axis(plan, true, &from_run);
        if (to_axis < 0) {
            return;
        }
        int axis = from_run < to_run ? from_axis : to_axis;
        size_t size = plan->axes[axis].size;
        size_t grown = size <= 4 * plan->box[axis] ? size : 2 * plan->box[axis];
        bytes = bytes / plan->box[axis] * grown;
        plan->box[axis] = grown;
    }
}

// Moves an axis inwards to `place`, and keeps the order of the others.
static void move_axis(copy_plan *plan, int axis, int place) {
    copy_axis moved = plan->axes[axis];
    size_t extent = plan->box[axis];
    for (; axis > place; axis--) {
        plan->axes[axis] = plan->axes[axis - 1];
        plan->box[axis] = plan->box[axis - 1];
    }
    plan->axes[place] = moved;
    plan->box[place] = extent;
}

static void bring_nearest_in_source(copy_plan *plan, int place) {
    int best = place;
    for (int i = place; i < plan->rank; i++) {
        best = reach(plan->axes[i], true) < reach(plan->axes[best], true) ? i : best;
    }
    move_axis(plan, best, place);
}

static void bring_longest(copy_plan *plan, int place) {
    int best = place;
    for (int i = place; i < plan->rank; i++) {
        best = plan->box[i] > plan->box[best] ? i : best;
    }
    move_axis(plan, best, place);
}

static bool weaves(size_t ways, ptrdiff_t step, ptrdiff_t width) {
    return ways >= 2 && ways <= TD_MAX_WAYS && step == (ptrdiff_t)ways * width;
}

static copy_fn *choose_kernel(const copy_table *kernels, const copy_plan *plan) {
    ptrdiff_t width = (ptrdiff_t)plan->width;
    copy_axis x = plan->axes[0], y = plan->axes[1];
    if (x.to_step != width) {
        return kernels->gather;
    }
    if (x.from_step == width) {
        return kernels->rows;
    }
    if (y.from_step == width && weaves(x.size, y.to_step, width)) {
        return kernels->weave;
    }
    if (y.from_step == width && weaves(y.size, x.from_step, width)) {
        return kernels->unweave;
    }
    if (x.from_step == 0) {
        return kernels->fill;
    }
    if (x.from_step == -width && x.size >= SHORT_AXIS) {
        return kernels->reverse;
    }
    if (x.from_step == 2 * width && x.size >= SHORT_AXIS) {
        return kernels->alternate;
    }
    bool squares = TD_MIN(x.size, y.size) * plan->width >= COPY_SQUARE_BYTES && x.size * y.size >= 64;
    return y.from_step == width && squares ? kernels->transpose : kernels->gather;
}

// Brings to z the axis along which the short rows of a weave's planes join up, if there is one.
static bool bring_joining(const copy_table *kernels, copy_plan *plan) {
    bool weaving = plan->kernel == kernels->weave;
    size_t bytes = plan->box[weaving ? 1 : 0] * plan->width;
    for (int i = 2; (weaving || plan->kernel == kernels->unweave) && i < plan->rank; i++) {
        if (plan->box[i] >= SHORT_AXIS &&
            copy_joins_rows(bytes, weaving ? plan->axes[i].from_step : plan->axes[i].to_step)) {
            move_axis(plan, i, 2);
            return true;
        }
    }
    return false;
}

// The innermost loop follows the destination and the others the source, unless that leaves them short.
static void arrange_loops(const copy_table *kernels, copy_plan *plan) {
    for (; plan->rank < BLOCK_RANK; plan->rank++) {
        plan->axes[plan->rank] = (copy_axis){1, 0, 0};
        plan->box[plan->rank] = 1;
    }
    for (int place = 1; place < plan->rank; place++) {
        bring_nearest_in_source(plan, place);
    }
    plan->kernel = choose_kernel(kernels, plan);
    if (plan->kernel == kernels->gather && plan->box[0] < SHORT_AXIS) {
        bring_longest(plan, 0);
    }
    if (!bring_joining(kernels, plan) &&
        plan->box[0] * plan->box[1] * plan->box[2] * plan->width < SMALL_BLOCK_BYTES) {
        bring_longest(plan, 2);
    }
}

static void walk(const copy_plan *plan, const copy_block *block, const size_t *sizes, int axis, char *to,
                 const char *from) {
    if (axis < BLOCK_RANK) {
        plan->kernel(to, from, block);
        return;
    }
    copy_axis along = plan->axes[axis];
    for (ptrdiff_t i = 0; i < (ptrdiff_t)sizes[axis]; i++) {
        walk(plan, block, sizes, axis - 1, to + i * along.to_step, from + i * along.from_step);
    }
}

static void copy_box(void *argument, size_t piece, size_t end) {
    (void)end;
    const copy_plan *plan = argument;
    char *to = plan->to;
    const char *from = plan->from;
    size_t sizes[MAX_AXES] = {0};
    for (int i = 0; i < plan->rank; i++) {
        size_t boxes = td_piece_count(plan->axes[i].size, plan->box[i]);
        size_t start = piece % boxes * plan->box[i];
        piece /= boxes;
        sizes[i] = TD_MIN(plan->box[i], plan->axes[i].size - start);
        to += (ptrdiff_t)start * plan->axes[i].to_step;
        from += (ptrdiff_t)start * plan->axes[i].from_step;
    }
    copy_block block = {plan->width, plan->axes[0], plan->axes[1], plan->axes[2]};
    block.x.size = sizes[0];
    block.y.size = sizes[1];
    block.z.size = sizes[2];
    walk(plan, &block, sizes, plan->rank - 1, to, from);
}

// Returns the number of boxes.
static size_t plan_copy(const td_context *context, const td_strided *copy, copy_plan *plan) {
    for (int i = 0; i < copy->rank; i++) {
        if (copy->axes[i].size == 0) {
            return 0;
        }
    }
    *plan = (copy_plan){.to = copy->to, .from = copy->from, .width = copy->width};
    for (int i = copy->rank - 1; i >= 0; i--) {
        if (copy->axes[i].size > 1) {
            insert_axis(plan, copy->axes[i]);
        }
    }
    join_neighbours(plan);
    widen_elements(plan);
    choose_box(plan);
    arrange_loops(copy_kernels(context), plan);
    size_t boxes = 1;
    for (int i = 0; i < plan->rank; i++) {
        boxes *= td_piece_count(plan->axes[i].size, plan->box[i]);
    }
    return boxes;
}

bool td_strided_copy(td_context *context, const td_strided *copy) {
    copy_plan plan;
    size_t boxes = plan_copy(context, copy, &plan);
    return td_parallel(context, boxes, 1, copy_box, &plan);
}

void td_strided_copy_here(const td_context *context, const td_strided *copy) {
    copy_plan plan;
    size_t boxes = plan_copy(context, copy, &plan);
    for (size_t box = 0; box < boxes; box++) {
        copy_box(&plan, box, box + 1);
    }
}
