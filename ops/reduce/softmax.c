// exp(x - max) / sum. Slices that fit the cache take all steps a tile at a time. Longer ones take each step
// over the whole tensor, so that one slice can use every core.
#include "ops/kernels/softmax.h"
#include "ops/core/descriptor.h"
#include "ops/elementwise/working_cast.h"
#include "ops/reduce/reduction.h"

enum { X, AXIS };

// The elements in a tile, where its slices are short enough.
#define TILE_ELEMENTS ((size_t)1 << 13)
#define WIDENED_ELEMENTS (2 * TILE_ELEMENTS)
// Shorter runs are exponentiated together, after a pass that subtracts their maxima.
#define LONG_RUN 512
#define FEWEST_SLICES 64

typedef struct {
    const softmax_table *kernels;
    const softmax_loops *loops;
    const fold_finish_table *halves;
    // Of x and y, and the size of the floats that are computed with.
    td_dtype dtype;
    size_t size;
    td_tiling tiling;
    const char *x;
    char *y;
    td_reducer max, sum;
    // For long slices: the maxima, and later the sums.
    td_tensor slices;
} softmax_plan;

static void exponentiate(const softmax_plan *plan, const td_tile *tile, char *y, const char *x,
                         const void *maxima) {
    static const union {
        double float64;
        float float32;
    } zero = {0};
    if (tile->stride == 1 && tile->rows >= LONG_RUN) {
        size_t bytes = tile->rows * plan->size;
        for (size_t run = 0; run < tile->blocks; run++, x += bytes, y += bytes) {
            plan->loops->exponentiate(y, x, tile->rows, (const char *)maxima + run * plan->size, x + bytes);
        }
        return;
    }
    plan->loops->subtract(y, x, tile, maxima);
    bool contiguous = tile->columns == tile->stride;
    size_t length = contiguous ? tile->blocks * tile->rows * tile->columns : tile->columns;
    for (size_t run = 0; run < (contiguous ? 1 : tile->rows); run++) {
        size_t at = run * tile->stride * plan->size;
        plan->loops->exponentiate(y + at, y + at, length, &zero, x + at + length * plan->size);
    }
}

static void all_steps(const softmax_plan *plan, const td_tile *tile, char *y, const char *x) {
    if (plan->size == sizeof(float) && tile->stride == 1 && tile->rows >= LONG_RUN) {
        for (size_t at = 0; at < tile->blocks * tile->rows; at += tile->rows) {
            plan->kernels->whole_slice((float *)y + at, (const float *)x + at, tile->rows);
        }
        return;
    }
    double slices[SOFTMAX_SLICES];
    td_reduce_tile(&plan->max, tile, x, slices);
    exponentiate(plan, tile, y, x, slices);
    td_reduce_tile(&plan->sum, tile, y, slices);
    plan->loops->normalise(y, y, tile, slices);
}

static void whole_tiles(void *argument, size_t begin, size_t end) {
    const softmax_plan *plan = argument;
    for (size_t index = begin; index < end; index++) {
        td_tile tile = td_tile_at(&plan->tiling, index);
        all_steps(plan, &tile, plan->y + tile.first * plan->size, plan->x + tile.first * plan->size);
    }
}

static void whole_tiles_of_halves(void *argument, size_t begin, size_t end) {
    const softmax_plan *plan = argument;
    _Alignas(TD_ALIGNMENT) float wide[WIDENED_ELEMENTS];
    for (size_t index = begin; index < end; index++) {
        td_tile tile = td_tile_at(&plan->tiling, index);
        size_t count = tile.blocks * tile.rows * tile.columns;
        plan->halves->widen(plan->dtype, wide, (const uint16_t *)plan->x + tile.first, count);
        all_steps(plan, &tile, (char *)wide, (char *)wide);
        plan->halves->narrow(plan->dtype, (uint16_t *)plan->y + tile.first, wide, count);
    }
}

static const void *slices_of(const softmax_plan *plan, const td_tile *tile) {
    return (const char *)plan->slices.data + tile->first_slice * plan->size;
}

static void exponentiate_step(void *argument, size_t begin, size_t end) {
    const softmax_plan *plan = argument;
    for (size_t index = begin; index < end; index++) {
        td_tile tile = td_tile_at(&plan->tiling, index);
        size_t first = tile.first * plan->size;
        exponentiate(plan, &tile, plan->y + first, plan->x + first, slices_of(plan, &tile));
    }
}

static void normalise_step(void *argument, size_t begin, size_t end) {
    const softmax_plan *plan = argument;
    for (size_t index = begin; index < end; index++) {
        td_tile tile = td_tile_at(&plan->tiling, index);
        char *y = plan->y + tile.first * plan->size;
        plan->loops->normalise(y, y, &tile, slices_of(plan, &tile));
    }
}

static bool each_tile(td_context *context, softmax_plan *plan, td_piece_fn *step) {
    return td_parallel(context, plan->tiling.count, plan->tiling.grain, step, plan);
}

static softmax_plan plan_of(const td_context *context, const td_tensor *x, td_around around,
                            const td_tensor *y) {
    td_dtype computed = x->dtype == TD_FLOAT64 ? TD_FLOAT64 : TD_FLOAT32;
    size_t slices = TD_MAX(FEWEST_SLICES, TD_MIN(TILE_ELEMENTS / around.length, SOFTMAX_SLICES));
    size_t elements = around.length * TD_MIN(slices, around.inner);
    const softmax_table *kernels = softmax_kernels(context);
    return (softmax_plan){
        .kernels = kernels,
        .loops = computed == TD_FLOAT32 ? &kernels->float32 : &kernels->float64,
        .halves = fold_finish_kernels(context),
        .dtype = x->dtype,
        .size = td_dtype_size(computed),
        .tiling = elements <= FOLD_MAX_LENGTH ? td_tiling_of(around, TD_MAX(elements, TILE_ELEMENTS), slices)
                                              : td_tiling_of(around, TILE_ELEMENTS, SOFTMAX_SLICES),
        .x = x->data,
        .y = y->data,
        .max = td_reducer_of(context, TD_REDUCE_MAX, computed, around.length),
        .sum = td_reducer_of(context, TD_REDUCE_SUM, computed, around.length),
    };
}

// For float32 or float64. `y` may be `x`.
static bool softmax(td_context *context, const td_tensor *x, int axis, const td_tensor *y) {
    softmax_plan plan = plan_of(context, x, td_around_axis(x, axis), y);
    if (plan.tiling.bands == 1) {
        return each_tile(context, &plan, whole_tiles);
    }
    uint64_t axes = (uint64_t)1 << axis;
    return td_reduce(context, TD_REDUCE_MAX, x, axes, &plan.slices) &&
           each_tile(context, &plan, exponentiate_step) &&
           td_reduce(context, TD_REDUCE_SUM, y, axes, &plan.slices) &&
           each_tile(context, &plan, normalise_step);
}

// Small contiguous tiles are widened one by one. Otherwise the whole tensor is.
static bool softmax_of_halves(td_context *context, const td_tensor *x, int axis, const td_tensor *y) {
    td_around around = td_around_axis(x, axis);
    softmax_plan plan = plan_of(context, x, around, y);
    if (plan.tiling.strips == 1 && around.length * around.inner <= WIDENED_ELEMENTS) {
        return each_tile(context, &plan, whole_tiles_of_halves);
    }
    td_tensor wide;
    return td_working_cast(context, x, TD_FLOAT32, &wide) && softmax(context, &wide, axis, &wide) &&
           td_working_cast_into(context, &wide, y);
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    td_tensor logits = td_with_an_axis(&node->arguments[X].tensor);
    const td_tensor *x = &logits;
    int axis;
    if (!td_axis_resolve(context, "axis", node->arguments[AXIS].integer, x->rank, &axis) ||
        !td_tensor_new(context, x->dtype, node->arguments[X].tensor.rank, x->shape, results)) {
        return false;
    }
    if (x->count == 0) {
        return true;
    }
    bool half = td_dtype_in(x->dtype, TD_HALVES);
    return half ? softmax_of_halves(context, x, axis, results) : softmax(context, x, axis, results);
}

const td_op td_op_softmax = {
    .name = "softmax",
    .summary = "exp(x) divided by its sum along an axis. Large values do not overflow.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "The logits.", .dtypes = TD_FLOATS),
        TD_PARAMETER("axis", TD_INTEGER, "The axis along which the results add up to 1.", .fallback = "-1")),
    .results = TD_Y("The probabilities, in x's shape and dtype."),
    .example_request = "{\"x\":[[1000,1000],[0,-1000]]}",
    .example_reply = "{\"y\":{\"dtype\":\"float64\",\"shape\":[2,2],\"data\":[[0.5,0.5],[1.0,0.0]]}}",
    .run = run,
};
