// The result is cut into tiles that fit L1: a range of one axis, with all of the axes inside it. Every tile
// places its share of the source in the same way, so one table of offsets serves them all.
#include "ops/core/descriptor.h"
#include "ops/kernels/move.h"
#include "ops/kernels/spread.h"
#include "ops/kernels/unravel.h"
#include "ops/layout/fill.h"

#include <inttypes.h>

enum { X, STRIDES, DILATION_VALUE };

#define TILES_PER_PIECE 128
// A shorter row of a dilated axis is placed element by element.
#define SHORT_ROW 12

typedef struct {
    size_t from_size;
    size_t to_size;
    size_t stride;
} dilated_axis;

typedef struct {
    const spread_table *kernels;
    char *to;
    const char *from;
    // The outermost axis comes first.
    int rank;
    dilated_axis axes[TD_MAX_RANK];
    // The axis that tiles cut, and how much of it each takes in the result.
    int cut;
    size_t span;
    // The bytes in one index of that axis, and the rows in one index of it in the source.
    size_t to_slice, from_slice, slice_rows;
    // It is 0 where the cut axis is the last, so that the tile is one row.
    size_t row_length;
    // Up to the cut axis: the number of tiles along each axis, and its stride.
    td_divisor tiles[TD_MAX_RANK], strides[TD_MAX_RANK];
    spread_layout layout;
} dilate_plan;

// Drops the axes of size 1, and joins neighbours that are left alone.
static void collect_axes(dilate_plan *plan, const td_tensor *x, const td_tensor *y, const int64_t *strides) {
    plan->rank = 0;
    for (int i = 0; i < x->rank; i++) {
        dilated_axis axis = {(size_t)x->shape[i], (size_t)y->shape[i], (size_t)strides[i]};
        if (axis.from_size == 1) {
            continue;
        }
        if (axis.stride == 1 && plan->rank > 0 && plan->axes[plan->rank - 1].stride == 1) {
            plan->axes[plan->rank - 1].from_size *= axis.from_size;
            plan->axes[plan->rank - 1].to_size *= axis.to_size;
        } else {
            plan->axes[plan->rank++] = axis;
        }
    }
}

// Returns the number of tiles.
static size_t cut_tiles(dilate_plan *plan) {
    plan->to_slice = plan->from_slice = plan->layout.width;
    for (plan->cut = plan->rank - 1;
         plan->cut > 0 && plan->to_slice * plan->axes[plan->cut].to_size <= SPREAD_TILE_BYTES; plan->cut--) {
        plan->to_slice *= plan->axes[plan->cut].to_size;
        plan->from_slice *= plan->axes[plan->cut].from_size;
    }
    plan->span = TD_MIN(SPREAD_TILE_BYTES / plan->to_slice, plan->axes[plan->cut].to_size);
    size_t total = 1;
    for (int i = 0; i <= plan->cut; i++) {
        size_t tiles = td_piece_count(plan->axes[i].to_size, i == plan->cut ? plan->span : 1);
        plan->tiles[i] = td_divisor_of(tiles);
        plan->strides[i] = td_divisor_of(plan->axes[i].stride);
        total *= tiles;
    }
    return total;
}

static void list_offsets(dilate_plan *plan) {
    dilated_axis last = plan->axes[plan->rank - 1];
    uint16_t *offsets = plan->layout.offsets;
    offsets[0] = 0;
    plan->layout.stride = last.stride;
    if (plan->cut == plan->rank - 1) {
        plan->row_length = plan->slice_rows = 0;
        return;
    }
    bool by_element = last.stride > 1 && last.from_size < SHORT_ROW;
    plan->row_length = by_element ? 1 : last.from_size;
    plan->slice_rows = plan->from_slice / plan->layout.width / plan->row_length;
    size_t count = 1;
    size_t step = plan->layout.width * (by_element ? 1 : last.to_size);
    for (int i = plan->rank - (by_element ? 1 : 2); i >= plan->cut; i--) {
        dilated_axis axis = plan->axes[i];
        size_t size = i == plan->cut ? td_piece_count(plan->span, axis.stride) : axis.from_size;
        for (size_t at = count; at < count * size; at++) {
            offsets[at] = (uint16_t)(offsets[at - count] + axis.stride * step);
        }
        count *= size;
        step *= axis.to_size;
    }
}

// Finds the block of the source that lands on this block of the result, and returns false if none does.
// A block is all that lies inside the axes before the cut.
static bool find_source_block(const dilate_plan *plan, size_t block, size_t *source) {
    size_t weight = 1;
    *source = 0;
    for (int i = plan->cut - 1; i >= 0; i--) {
        size_t outer = td_divide(block, &plan->tiles[i]);
        size_t index = block - outer * plan->axes[i].to_size;
        size_t from_index = td_divide(index, &plan->strides[i]);
        if (from_index * plan->axes[i].stride != index) {
            return false;
        }
        *source += from_index * weight;
        weight *= plan->axes[i].from_size;
        block = outer;
    }
    return true;
}

static spread_tile locate_tile(const dilate_plan *plan, size_t number) {
    dilated_axis axis = plan->axes[plan->cut];
    size_t block = td_divide(number, &plan->tiles[plan->cut]);
    size_t begin = (number - block * plan->tiles[plan->cut].value) * plan->span;
    size_t end = TD_MIN(begin + plan->span, axis.to_size);
    spread_tile tile = {.start = plan->to + (block * axis.to_size + begin) * plan->to_slice,
                        .bytes = (end - begin) * plan->to_slice};
    size_t first = td_divide(begin + axis.stride - 1, &plan->strides[plan->cut]);
    size_t slices = td_divide(end + axis.stride - 1, &plan->strides[plan->cut]) - first;
    size_t source;
    if (slices > 0 && find_source_block(plan, block, &source)) {
        tile.to = tile.start + (first * axis.stride - begin) * plan->to_slice;
        tile.from = plan->from + (source * axis.from_size + first) * plan->from_slice;
        tile.rows = plan->row_length ? slices * plan->slice_rows : 1;
        tile.row_length = plan->row_length ? plan->row_length : slices;
    }
    return tile;
}

static void write_tiles(void *argument, size_t begin, size_t end) {
    const dilate_plan *plan = argument;
    for (size_t number = begin; number < end; number++) {
        spread_tile tile = locate_tile(plan, number);
        plan->kernels->write_tile(&plan->layout, &tile);
    }
}

static bool dilated_shape(td_context *context, const td_tensor *x, const td_argument *strides,
                          int64_t *shape) {
    if (strides->length != x->rank) {
        return td_invalid(context, "`strides` has %d %s but `x` has rank %d", strides->length,
                          strides->length == 1 ? "entry" : "entries", x->rank);
    }
    for (int axis = 0; axis < x->rank; axis++) {
        int64_t stride = strides->list[axis];
        if (stride < 1) {
            return td_invalid(
                context, "`strides`[%d] is %" PRId64 " but must be at least 1, which leaves the axis alone",
                axis, stride);
        }
        shape[axis] = 0;
        if (x->shape[axis] > 0 && (__builtin_mul_overflow(x->shape[axis] - 1, stride, &shape[axis]) ||
                                   __builtin_add_overflow(shape[axis], 1, &shape[axis]))) {
            return td_fail(context, TD_TOO_LARGE,
                           "axis %d of `x` %s with stride %" PRId64
                           " overflows 64 bits, which is beyond any max_memory",
                           axis, td_tensor_shape_text(x).text, stride);
        }
    }
    return true;
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    uint64_t fill;
    td_tensor *y = &results[0];
    int64_t shape[TD_MAX_RANK];
    if (!td_fill_read(context, &node->arguments[DILATION_VALUE], &fill)) {
        return false;
    }
    *y = *x;
    if (!dilated_shape(context, x, &node->arguments[STRIDES], shape) ||
        !td_tensor_describe(context, x->dtype, x->rank, shape, y)) {
        return false;
    }
    if (y->count == x->count) {
        return true;
    }
    if (!td_tensor_new(context, x->dtype, x->rank, shape, y)) {
        return false;
    }
    // It has no initialiser, because clearing the whole table would slow down the smallest tensors.
    dilate_plan plan;
    plan.kernels = spread_kernels(context);
    plan.to = y->data;
    plan.from = x->data;
    plan.layout.width = td_dtype_size(x->dtype);
    plan.layout.pattern = fill;
    collect_axes(&plan, x, y, node->arguments[STRIDES].list);
    size_t tiles = cut_tiles(&plan);
    list_offsets(&plan);
    return td_parallel(context, tiles, TILES_PER_PIECE, write_tiles, &plan);
}

const td_op td_op_dilate = {
    .name = "dilate",
    .summary = "Spreads the elements apart, so that y[i*s] = x[i] on every axis, and fills the gaps.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "Any tensor.", .typing = TD_SHARED_DTYPE, .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER("strides", TD_LIST,
                     "One stride for each axis, at least 1. Stride 1 leaves the axis alone."),
        TD_PARAMETER("dilation_value", TD_TENSOR, "The number in the gaps. The dtype of x must hold it.",
                     .typing = TD_FOLLOWS_DTYPE, .fallback = "0")),
    .results = TD_Y("An axis of size n becomes (n-1)*s+1, and 0 stays 0."),
    .flags = TD_MOVES | TD_READS_IN_PLACE | TD_WRITES_IN_PLACE,
    .example_request = "{\"x\":[[1,2],[3,4]],\"strides\":[2,2]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[3,3],\"data\":[[1,0,2],[0,0,0],[3,0,4]]}}",
    .run = run,
};
