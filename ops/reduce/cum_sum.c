// Where there are enough slices to share out, each is scanned from end to end. Otherwise they are cut into
// bands, and a first pass adds up each band, so that the bands can be scanned side by side.
#include "ops/core/descriptor.h"
#include "ops/core/sums.h"
#include "ops/kernels/scan.h"
#include "ops/reduce/along_axis.h"
#include "ops/reduce/reducer.h"

#include <string.h>

enum { X, AXIS, EXCLUSIVE, REVERSE };

// The most slices in a tile.
#define TILE_SLICES 1024
// Whole slices make a tile if that gives enough tiles, and each is short enough for the job to stop in time.
#define FEWEST_TILES 4
#define LARGEST_TILE ((size_t)1 << 22)

typedef struct {
    td_reducer sum;
    scan_fn *scan;
    scan_order order;
    td_tiling tiling;
    const char *x;
    const td_tensor *y;
    // With several bands, totals in [outer, bands, inner]: first of each band, then of all that comes before
    // it.
    char *totals;
    atomic_size_t first_misfit;
} scan_plan;

static td_tiling tiling_of(td_around around) {
    size_t whole = around.length * TD_MIN(around.inner, TILE_SLICES);
    size_t tiles = around.outer * td_piece_count(around.inner, TILE_SLICES);
    bool stays_whole = tiles >= FEWEST_TILES && whole <= LARGEST_TILE;
    return td_tiling_of(around, TD_MAX(stays_whole ? whole : 0, FOLD_MAX_LENGTH), TILE_SLICES);
}

static void add_up_bands(void *argument, size_t begin, size_t end) {
    const scan_plan *plan = argument;
    const fold_loops *fold = plan->sum.fold;
    for (size_t index = begin; index < end; index++) {
        td_tile tile = td_tile_at(&plan->tiling, index);
        td_fold_tile(&plan->sum, &tile, plan->x + tile.first * fold->element_size,
                     plan->totals + tile.first_total * fold->total_size);
    }
}

// An item is one strip of one block, through all its bands.
static void carry_over_bands(void *argument, size_t begin, size_t end) {
    const scan_plan *plan = argument;
    const td_tiling *tiling = &plan->tiling;
    const fold_loops *join = plan->sum.fold->join;
    __int128 running[TILE_SLICES], own[TILE_SLICES];
    for (size_t item = begin; item < end; item++) {
        join->start(running, tiling->tile.inner);
        for (size_t done = 0; done < tiling->bands; done++) {
            size_t band = plan->order.reverse ? tiling->bands - 1 - done : done;
            td_tile tile =
                td_tile_at(tiling, (item / tiling->strips * tiling->bands + band) * tiling->strips +
                                       item % tiling->strips);
            char *totals = plan->totals + tile.first_total * join->total_size;
            memcpy(own, totals, tile.columns * join->total_size);
            memcpy(totals, running, tile.columns * join->total_size);
            join->across(running, own, 1, tile.columns, tile.columns);
        }
    }
}

static bool prepare_bands(td_context *context, scan_plan *plan) {
    const td_tiling *tiling = &plan->tiling;
    plan->totals = td_allocate(context, tiling->shape.outer * tiling->bands * tiling->shape.inner,
                               plan->sum.fold->total_size);
    return plan->totals && td_parallel(context, tiling->count, tiling->grain, add_up_bands, plan) &&
           td_parallel(context, tiling->count / tiling->bands, TILE_SLICES / tiling->tile.inner,
                       carry_over_bands, plan);
}

static void scan_tiles(void *argument, size_t begin, size_t end) {
    scan_plan *plan = argument;
    const fold_loops *fold = plan->sum.fold;
    _Alignas(TD_ALIGNMENT) __int128 carried[TILE_SLICES];
    for (size_t index = begin; index < end; index++) {
        td_tile tile = td_tile_at(&plan->tiling, index);
        if (plan->totals) {
            memcpy(carried, plan->totals + tile.first_total * fold->total_size,
                   tile.columns * fold->total_size);
        } else {
            fold->start(carried, tile.blocks * tile.columns);
        }
        size_t misfit = plan->scan((char *)plan->y->data + tile.first * td_dtype_size(plan->y->dtype),
                                   plan->x + tile.first * fold->element_size, &tile, carried, plan->order);
        if (misfit != SIZE_MAX) {
            td_keep_least(&plan->first_misfit, tile.first + misfit);
        }
    }
}

static bool scan(td_context *context, const td_node *node, const td_tensor *x, int axis, const td_tensor *y) {
    td_around around = td_around_axis(x, axis);
    scan_plan plan = {.sum = td_reducer_of(context, TD_REDUCE_SUM, x->dtype, around.length),
                      .scan = scan_kernels(context)->sum[x->dtype],
                      .order = {node->arguments[EXCLUSIVE].integer, node->arguments[REVERSE].integer},
                      .tiling = tiling_of(around),
                      .x = x->data,
                      .y = y,
                      .first_misfit = SIZE_MAX};
    if ((plan.tiling.bands > 1 && !prepare_bands(context, &plan)) ||
        !td_parallel(context, plan.tiling.count, plan.tiling.grain, scan_tiles, &plan)) {
        return false;
    }
    return plan.first_misfit == SIZE_MAX ||
           td_refuse_sum(context, "`x`", y->dtype, td_position_text(y, plan.first_misfit));
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    return td_along_axis(context, node, scan,
                         td_reduced_dtype(TD_REDUCE_SUM, node->arguments[X].tensor.dtype), y);
}

const td_op td_op_cum_sum = {
    .name = "cum_sum",
    .summary =
        "The running sum along an axis. That of bool and of 8- and 16-bit integers is int64. An integer "
        "sum that does not fit is an error.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "The tensor to add up."),
        TD_PARAMETER("axis", TD_INTEGER, "The axis to go along."),
        TD_PARAMETER("exclusive", TD_BOOLEAN, "Whether each sum leaves out the element in its own place.",
                     .fallback = "false"),
        TD_PARAMETER("reverse", TD_BOOLEAN, "Whether the sums start at the end of the axis.",
                     .fallback = "false")),
    .results = TD_Y("The sums, in x's shape.", .dtypes = TD_REDUCED_DTYPES),
    .example_request = "{\"x\":[1,2,3],\"axis\":0}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[3],\"data\":[1,3,6]}}",
    .run = run,
};
