// argmax and argmin.
#include "ops/search/arg_extreme.h"
#include "ops/core/descriptor.h"

// Slices are searched together, a row at a time, where this many lie side by side or they are this short.
#define MIN_COLUMNS 16
#define MAX_SHORT_LENGTH 32

enum { X, AXIS, KEEPDIMS, SELECT_LAST_INDEX };

typedef struct {
    slices all;
    int64_t *indices;
    // [slices, segments], where there are several segments.
    ranked *partial;
    // For the search across: the slices that stand at equal distances, and the blocks that they make.
    size_t columns;
    size_t column_stride;
    size_t blocks;
} extreme_search;

static void record(const extreme_search *search, size_t slice, size_t segment, ranked best) {
    best.index += (int64_t)(segment * search->all.segment_length);
    if (search->partial) {
        search->partial[slice * search->all.segments + segment] = best;
    } else {
        search->indices[slice] = best.index;
    }
}

static void search_along(void *argument, size_t begin, size_t end) {
    const extreme_search *search = argument;
    const slices *all = &search->all;
    for (size_t item = begin; item < end; item++) {
        size_t slice = item / all->segments, segment = item % all->segments;
        rank_run run = slice_run(all, slice, segment * all->segment_length, all->segment_length);
        record(search, slice, segment, all->kernels->best_along(all->order, run));
    }
}

static void search_across(void *argument, size_t begin, size_t end) {
    const extreme_search *search = argument;
    const slices *all = &search->all;
    ranked best[RANK_BLOCK];
    for (size_t item = begin; item < end; item++) {
        size_t block = item / all->segments, segment = item % all->segments;
        size_t column = block % search->blocks * RANK_BLOCK;
        size_t slice = block / search->blocks * search->columns + column;
        rank_run down = slice_run(all, slice, segment * all->segment_length, all->segment_length);
        rank_run row = {down.data, search->column_stride, TD_MIN(RANK_BLOCK, search->columns - column)};
        all->kernels->best_across(all->order, row, down.stride, down.count, best);
        for (size_t i = 0; i < row.count; i++) {
            record(search, slice + i, segment, best[i]);
        }
    }
}

static void merge_segments(void *argument, size_t begin, size_t end) {
    const extreme_search *search = argument;
    for (size_t slice = begin; slice < end; slice++) {
        const ranked *found = search->partial + slice * search->all.segments;
        ranked best = found[0];
        for (size_t i = 1; i < search->all.segments; i++) {
            bool wins =
                found[i].key > best.key || (found[i].key == best.key && search->all.order.last_is_best);
            best = wins ? found[i] : best;
        }
        search->indices[slice] = best.index;
    }
}

static bool search_all(td_context *context, extreme_search *search) {
    slices *all = &search->all;
    td_around around = all->around;
    bool is_short = around.inner == 1 && around.length <= MAX_SHORT_LENGTH;
    bool goes_across = is_short || around.inner >= MIN_COLUMNS;
    size_t items = slice_count(all), width = 1;
    if (goes_across) {
        search->columns = is_short ? around.outer : around.inner;
        search->column_stride = is_short ? around.length : 1;
        search->blocks = td_piece_count(search->columns, RANK_BLOCK);
        items = items / search->columns * search->blocks;
        width = TD_MIN(search->columns, RANK_BLOCK);
        slices_cut(all, SEARCH_PIECE / width);
    }
    if (all->segments > 1) {
        search->partial = td_allocate(context, slice_count(all) * all->segments, sizeof *search->partial);
        if (!search->partial) {
            return false;
        }
    }
    return td_parallel(context, items * all->segments, SEARCH_PIECE / width / all->segment_length,
                       goes_across ? search_across : search_along, search) &&
           (!search->partial ||
            td_parallel(context, slice_count(all), SEARCH_PIECE / all->segments, merge_segments, search));
}

// The op's data says whether it seeks the smallest element.
bool td_extreme_prepare(td_context *context, const td_node *node, slices *all, td_tensor *y) {
    const td_tensor *x = &node->arguments[X].tensor;
    ranking order = {.smallest_is_best = *(const bool *)node->op->data,
                     .nan_is_best = true,
                     .last_is_best = node->arguments[SELECT_LAST_INDEX].integer};
    if (!slices_of(context, x, node->arguments[AXIS].integer, order, all)) {
        return false;
    }
    if (all->around.length == 0) {
        return td_invalid(context, "axis %d of `x` %s is empty, so it has no extreme", all->axis,
                          td_tensor_shape_text(x).text);
    }
    int64_t shape[TD_MAX_RANK];
    int rank = 0;
    for (int axis = 0; axis < x->rank; axis++) {
        if (axis != all->axis || node->arguments[KEEPDIMS].integer) {
            shape[rank++] = axis == all->axis ? 1 : x->shape[axis];
        }
    }
    return td_tensor_new(context, TD_INT64, rank, shape, y);
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    extreme_search search = {0};
    if (!td_extreme_prepare(context, node, &search.all, results)) {
        return false;
    }
    search.indices = results->data;
    return results->count == 0 || search_all(context, &search);
}

static const td_parameter parameters[] = {
    TD_PARAMETER("x", TD_TENSOR, "The tensor to search."),
    TD_PARAMETER("axis", TD_INTEGER, "The axis to search along.", .fallback = "0"),
    TD_PARAMETER("keepdims", TD_BOOLEAN, "Keep the axis, with size 1.", .fallback = "true"),
    TD_PARAMETER("select_last_index", TD_BOOLEAN, "Among equals, take the last instead of the first.",
                 .fallback = "false"),
    {0}};

static const td_result result_list[] = {
    TD_RESULT("y", "The indices along the axis, as int64.", .dtypes = TD_SET(TD_INT64)), {0}};

const td_op td_op_argmax = {
    .name = "argmax",
    .summary = "The index of the largest element along an axis. NaN wins.",
    .parameters = parameters,
    .results = result_list,
    .example_request = "{\"x\":[[1,9,3],[7,2,7]],\"axis\":1,\"keepdims\":false}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[1,0]}}",
    .run = run,
    .data = &(const bool){false},
};

const td_op td_op_argmin = {
    .name = "argmin",
    .summary = "The index of the smallest element along an axis. NaN wins.",
    .parameters = parameters,
    .results = result_list,
    .example_request = "{\"x\":[[1,9,3],[7,2,7]]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[1,3],\"data\":[[0,1,0]]}}",
    .run = run,
    .data = &(const bool){true},
};
