// log_softmax and lp_normalization fold each slice into a total, and then apply it to the slice's elements.
// Slices that fit the cache take both steps a tile at a time. Longer ones are all folded first, so that one
// slice can use every core.
#include "ops/kernels/normalise.h"
#include "ops/core/descriptor.h"
#include "ops/reduce/along_axis.h"
#include "ops/reduce/reduction.h"

#include <inttypes.h>

enum { X, AXIS, P };

// The elements in a tile, where its slices are short enough.
#define TILE_ELEMENTS ((size_t)1 << 13)
#define FEWEST_SLICES 64

typedef struct {
    td_reducer reducer;
    normalise_step *apply;
    td_tiling tiling;
    const char *x;
    char *y;
    // Those of all slices, or NULL where each tile folds its own.
    const char *totals;
} normalisation;

static void run_tiles(void *argument, size_t begin, size_t end) {
    const normalisation *plan = argument;
    const fold_loops *fold = plan->reducer.fold;
    _Alignas(TD_ALIGNMENT) fold_pair own_totals[NORMALISE_SLICES];
    for (size_t index = begin; index < end; index++) {
        td_tile tile = td_tile_at(&plan->tiling, index);
        size_t first = tile.first * fold->element_size;
        const void *totals = own_totals;
        if (plan->totals) {
            totals = plan->totals + tile.first_slice * fold->total_size;
        } else {
            td_fold_tile(&plan->reducer, &tile, plan->x + first, own_totals);
        }
        plan->apply(plan->y + first, plan->x + first, &tile, totals);
    }
}

static td_tiling tiling_of(td_around around) {
    size_t slices = TD_MAX(FEWEST_SLICES, TD_MIN(TILE_ELEMENTS / around.length, NORMALISE_SLICES));
    size_t elements = around.length * TD_MIN(slices, around.inner);
    return elements <= FOLD_MAX_LENGTH ? td_tiling_of(around, TD_MAX(elements, TILE_ELEMENTS), slices)
                                       : td_tiling_of(around, FOLD_MAX_LENGTH, NORMALISE_SLICES);
}

static bool normalise(td_context *context, normalise_kind kind, const td_tensor *x, int axis,
                      const td_tensor *y) {
    static const td_reduction reductions[] = {[NORMALISE_BY_MAGNITUDES] = TD_REDUCE_L1,
                                              [NORMALISE_BY_SQUARES] = TD_REDUCE_L2,
                                              [NORMALISE_BY_POWERS] = TD_REDUCE_LOG_SUM_EXP};
    const normalise_table *kernels = normalise_kernels(context);
    td_around around = td_around_axis(x, axis);
    normalisation plan = {.reducer = td_reducer_of(context, reductions[kind], x->dtype, around.length),
                          .apply = x->dtype == TD_FLOAT32 ? kernels->float32[kind] : kernels->float64[kind],
                          .tiling = tiling_of(around),
                          .x = x->data,
                          .y = y->data};
    if (plan.tiling.bands > 1) {
        plan.totals = td_fold_slices(context, &plan.reducer, x->data, around);
        if (!plan.totals) {
            return false;
        }
    }
    return td_parallel(context, plan.tiling.count, plan.tiling.grain, run_tiles, &plan);
}

static bool subtract_log_sum_exp(td_context *context, const td_node *node, const td_tensor *x, int axis,
                                 const td_tensor *y) {
    (void)node;
    return normalise(context, NORMALISE_BY_POWERS, x, axis, y);
}

static bool run_log_softmax(td_context *context, const td_node *node, td_tensor *y) {
    return td_along_axis(context, node, subtract_log_sum_exp, node->arguments[X].tensor.dtype, y);
}

static bool divide_by_norm(td_context *context, const td_node *node, const td_tensor *x, int axis,
                           const td_tensor *y) {
    return normalise(context,
                     node->arguments[P].integer == 1 ? NORMALISE_BY_MAGNITUDES : NORMALISE_BY_SQUARES, x,
                     axis, y);
}

static bool run_lp_normalization(td_context *context, const td_node *node, td_tensor *y) {
    int64_t p = node->arguments[P].integer;
    if (p != 1 && p != 2) {
        return td_invalid(context, "`p` is %" PRId64 " but must be 1 or 2", p);
    }
    return td_along_axis(context, node, divide_by_norm, node->arguments[X].tensor.dtype, y);
}

const td_op td_op_log_softmax = {
    .name = "log_softmax",
    .summary = "The logarithm of softmax, which stays finite where softmax itself would round to 0.",
    .parameters =
        TD_PARAMETERS(TD_PARAMETER("x", TD_TENSOR, "The logits.", .dtypes = TD_FLOATS),
                      TD_PARAMETER("axis", TD_INTEGER, "The axis of the classes.", .fallback = "-1")),
    .results = TD_Y("The logarithms of the probabilities, in x's shape and dtype."),
    .example_request = "{\"x\":[0,-1000]}",
    .example_reply = "{\"y\":{\"dtype\":\"float64\",\"shape\":[2],\"data\":[0.0,-1000.0]}}",
    .run = run_log_softmax,
};

const td_op td_op_lp_normalization = {
    .name = "lp_normalization",
    .summary = "Divides the vectors along an axis by their norm. A vector of zeros stays as it is.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "The vectors.", .dtypes = TD_FLOATS),
        TD_PARAMETER("axis", TD_INTEGER, "The axis along which a vector lies.", .fallback = "-1"),
        TD_PARAMETER("p", TD_INTEGER, "1 for the sum of the magnitudes, or 2 for the Euclidean length.",
                     .fallback = "2")),
    .results = TD_Y("The vectors at norm 1, in x's shape and dtype."),
    .example_request = "{\"x\":[[3,4],[0,0]]}",
    .example_reply = "{\"y\":{\"dtype\":\"float64\",\"shape\":[2,2],\"data\":[[0.6,0.8],[0.0,0.0]]}}",
    .run = run_lp_normalization,
};
