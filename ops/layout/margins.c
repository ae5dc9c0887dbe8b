// Copies what is kept of x into place, then grows it to full size one axis at a time, innermost first. The
// margins of an axis come from the part of the result that is already written. Those of the inner axes are
// thin and scattered, so they are written slab by slab, while the slab is still in the cache.
#include "ops/layout/margins.h"

#include "ops/layout/strided.h"

#define SLAB_BYTES ((size_t)128 << 10)

typedef struct {
    td_context *context;
    const pad_plan *plan;
    // The copy that puts all the kept elements in place.
    td_strided kept;
    // A slab is `span` indices of axis `cut`, with all of the axes inside it.
    int cut;
    size_t span;
} pad_writer;

// One side of one axis. Places along the axis count outwards from the last kept element, which is at 0.
typedef struct {
    const pad_writer *writer;
    // All that is written at place 0, as a copy onto itself. Its last axis is spare.
    td_strided face;
    int axis;
    // The elements from one place to the next.
    int64_t stride;
} margin;

// Writes `times` runs of `length` places from `to` on, each from the places `from`, `from + step`, ...
static bool repeat_run(const margin *side, int64_t to, int64_t from, int64_t step, int64_t length,
                       int64_t times) {
    if (length == 0 || times == 0) {
        return true;
    }
    td_strided copy = side->face;
    int64_t bytes = side->stride * (int64_t)copy.width;
    copy.to = (char *)copy.to + to * bytes;
    copy.from = (const char *)copy.from + from * bytes;
    copy.axes[side->axis] = (td_strided_axis){length, side->stride, step * side->stride};
    copy.axes[copy.rank - 1] = (td_strided_axis){times, length * side->stride, 0};
    if (side->axis <= side->writer->cut) {
        return td_strided_copy(side->writer->context, &copy);
    }
    td_strided_copy_here(side->writer->context, &copy);
    return true;
}

static bool write_margin(const margin *side, int64_t length) {
    pad_mode mode = side->writer->plan->mode;
    int64_t kept = side->writer->plan->axes[side->axis].kept;
    if (mode == PAD_CONSTANT || mode == PAD_EDGE || kept == 1) {
        return repeat_run(side, 1, 0, 0, length, 1);
    }
    // A reflection is periodic once the first mirror image is written, so the rest is copied as for wrap.
    int64_t mirrored = mode == PAD_REFLECT ? TD_MIN(length, kept - 1) : 0;
    int64_t period = mode == PAD_REFLECT ? 2 * (kept - 1) : kept;
    int64_t next = mirrored + 1, times = (length - mirrored) / period, rest = (length - mirrored) % period;
    return repeat_run(side, 1, -1, -1, mirrored, 1) &&
           repeat_run(side, next, next - period, 1, period, times) &&
           repeat_run(side, next + times * period, next - period, 1, rest, 1);
}

// The side whose outermost kept element has this index, and whose margin lies in `direction`.
static margin margin_at(const pad_writer *writer, const td_strided *written, int axis, int64_t index,
                        int direction) {
    int64_t stride = written->axes[axis].to_stride;
    bool constant = writer->plan->mode == PAD_CONSTANT;
    margin side = {writer, *written, axis, direction * stride};
    side.face.to = (char *)written->to + index * stride * (int64_t)written->width;
    side.face.from = constant ? writer->plan->constant : side.face.to;
    for (int i = 0; i < written->rank; i++) {
        side.face.axes[i].from_stride = constant ? 0 : written->axes[i].to_stride;
    }
    side.face.rank++;
    return side;
}

// Makes the destination of `written` cover the margins of the axis too.
static void widen(const pad_plan *plan, td_strided *written, int axis) {
    int64_t bytes = written->axes[axis].to_stride * (int64_t)written->width;
    written->to = (char *)written->to - plan->axes[axis].before * bytes;
    written->axes[axis].size = plan->shape[axis];
}

// Grows the destination of `written` along the axes from `innermost` out to `outermost`.
static bool grow(const pad_writer *writer, td_strided *written, int innermost, int outermost) {
    for (int axis = innermost; axis >= outermost; axis--) {
        padded_axis along = writer->plan->axes[axis];
        if (along.kept == writer->plan->shape[axis]) {
            continue;
        }
        margin start = margin_at(writer, written, axis, 0, -1);
        margin end = margin_at(writer, written, axis, along.kept - 1, 1);
        if (!write_margin(&start, along.before) ||
            !write_margin(&end, writer->plan->shape[axis] - along.before - along.kept)) {
            return false;
        }
        widen(writer->plan, written, axis);
    }
    return true;
}

// Keeps `size` indices of the axis, from `start` on.
static void narrow(td_strided *copy, int axis, size_t start, size_t size) {
    int64_t bytes = (int64_t)(start * copy->width);
    copy->to = (char *)copy->to + bytes * copy->axes[axis].to_stride;
    copy->from = (const char *)copy->from + bytes * copy->axes[axis].from_stride;
    copy->axes[axis].size = (int64_t)size;
}

static size_t slab_extent(const pad_writer *writer, int axis) {
    return axis == writer->cut ? writer->span : 1;
}

static void write_slab(void *argument, size_t number, size_t next_number) {
    (void)next_number;
    const pad_writer *writer = argument;
    td_strided slab = writer->kept;
    for (int axis = writer->cut; axis >= 0; axis--) {
        size_t size = (size_t)slab.axes[axis].size, extent = slab_extent(writer, axis);
        size_t slabs = td_piece_count(size, extent), start = number % slabs * extent;
        narrow(&slab, axis, start, TD_MIN(extent, size - start));
        number /= slabs;
    }
    td_strided_copy_here(writer->context, &slab);
    // A slab is copied on this thread without a look at the cancel flag, so this cannot fail.
    (void)grow(writer, &slab, slab.rank - 1, writer->cut + 1);
}

// Returns the number of slabs.
static size_t cut_slabs(pad_writer *writer) {
    const td_strided *kept = &writer->kept;
    while ((size_t)kept->axes[writer->cut].to_stride * kept->width > SLAB_BYTES) {
        writer->cut++;
    }
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the rank is at least 1, so the stride is too.
    writer->span = SLAB_BYTES / ((size_t)kept->axes[writer->cut].to_stride * kept->width);
    size_t slabs = 1;
    for (int axis = 0; axis <= writer->cut; axis++) {
        slabs *= td_piece_count((size_t)kept->axes[axis].size, slab_extent(writer, axis));
    }
    return slabs;
}

bool td_write_padded(td_context *context, const pad_plan *plan, const td_tensor *x, td_tensor *y) {
    td_strided copy = {.width = td_dtype_size(x->dtype), .to = y->data, .from = x->data, .rank = x->rank};
    int64_t from_strides[TD_MAX_RANK], to_strides[TD_MAX_RANK];
    td_row_major_strides(x->rank, x->shape, from_strides);
    td_row_major_strides(x->rank, y->shape, to_strides);
    for (int axis = 0; axis < copy.rank; axis++) {
        padded_axis along = plan->axes[axis];
        copy.axes[axis] = (td_strided_axis){along.kept, to_strides[axis], from_strides[axis]};
        copy.to = (char *)copy.to + along.before * to_strides[axis] * (int64_t)copy.width;
        copy.from = (const char *)copy.from + along.skipped * from_strides[axis] * (int64_t)copy.width;
    }
    pad_writer writer = {.context = context, .plan = plan, .kept = copy};
    size_t slabs = cut_slabs(&writer);
    for (int axis = writer.cut + 1; axis < copy.rank; axis++) {
        widen(plan, &copy, axis);
    }
    return td_parallel(context, slabs, 1, write_slab, &writer) && grow(&writer, &copy, writer.cut, 0);
}
