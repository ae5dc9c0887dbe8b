// exp(x - max) / sum. Slices that fit the cache take all steps a tile at a time. Longer ones take each step
// over the whole tensor, so that one slice can use every core.
#include "ops/kernels/softmax.h"
#include "ops/math/reduction.h"

enum { X, AXIS };

// The elements in a tile, where its slices are short enough.
#define TILE_ELEMENTS ((size_t)1 << 13)
#define FEWEST_SLICES 64
#define CONVERSION_GRAIN ((size_t)1 << 17)

typedef struct {
    const softmax_loops *loops;
    size_t size;
    td_tiling tiling;
    const char *x;
    char *y;
    td_reducer max, sum;
    // For long slices: the maxima, and later the sums.
    td_tensor slices;
} softmax_job;

static void exponentiate(const softmax_job *job, const td_tile *tile, const void *maxima) {
    const char *x = job->x + tile->first * job->size;
    char *y = job->y + tile->first * job->size;
    job->loops->subtract(y, x, tile, maxima);
    bool contiguous = tile->columns == tile->stride;
    size_t length = contiguous ? tile->blocks * tile->rows * tile->columns : tile->columns;
    for (size_t run = 0; run < (contiguous ? 1 : tile->rows); run++) {
        size_t at = run * tile->stride * job->size;
        size_t next_tile = at + length * job->size;
        job->loops->exponentiate(y + at, length, x + next_tile, y + next_tile);
    }
}

static void all_steps(void *argument, size_t begin, size_t end) {
    const softmax_job *job = argument;
    double slices[SOFTMAX_SLICES];
    for (size_t index = begin; index < end; index++) {
        td_tile tile = td_tile_at(&job->tiling, index);
        char *y = job->y + tile.first * job->size;
        td_reduce_tile(&job->max, &tile, job->x + tile.first * job->size, slices);
        exponentiate(job, &tile, slices);
        td_reduce_tile(&job->sum, &tile, y, slices);
        job->loops->normalise(y, y, &tile, slices);
    }
}

static const void *slices_of(const softmax_job *job, const td_tile *tile) {
    return (const char *)job->slices.data + tile->first_slice * job->size;
}

static void exponentiate_step(void *argument, size_t begin, size_t end) {
    const softmax_job *job = argument;
    for (size_t index = begin; index < end; index++) {
        td_tile tile = td_tile_at(&job->tiling, index);
        exponentiate(job, &tile, slices_of(job, &tile));
    }
}

static void normalise_step(void *argument, size_t begin, size_t end) {
    const softmax_job *job = argument;
    for (size_t index = begin; index < end; index++) {
        td_tile tile = td_tile_at(&job->tiling, index);
        char *y = job->y + tile.first * job->size;
        job->loops->normalise(y, y, &tile, slices_of(job, &tile));
    }
}

static bool each_tile(td_context *context, softmax_job *job, td_piece_fn *step) {
    return td_parallel(context, job->tiling.count, job->tiling.grain, step, job);
}

// For float32 or float64. `y` may be `x`.
static bool softmax(td_context *context, const td_tensor *x, int axis, const td_tensor *y) {
    const softmax_table *kernels = softmax_kernels(context);
    td_around around = td_around_axis(x, axis);
    softmax_job job = {
        .loops = x->dtype == TD_FLOAT32 ? &kernels->float32 : &kernels->float64,
        .size = td_dtype_size(x->dtype),
        .x = x->data,
        .y = y->data,
        .max = td_reducer_of(context, TD_REDUCE_MAX, x->dtype, around.length),
        .sum = td_reducer_of(context, TD_REDUCE_SUM, x->dtype, around.length),
    };
    size_t slices = TD_MAX(FEWEST_SLICES, TD_MIN(TILE_ELEMENTS / around.length, SOFTMAX_SLICES));
    size_t elements = around.length * TD_MIN(slices, around.inner);
    if (elements <= FOLD_MAX_LENGTH) {
        job.tiling = td_tiling_of(around, TD_MAX(elements, TILE_ELEMENTS), slices);
        return each_tile(context, &job, all_steps);
    }
    job.tiling = td_tiling_of(around, TILE_ELEMENTS, SOFTMAX_SLICES);
    uint64_t axes = (uint64_t)1 << axis;
    return td_reduce(context, TD_REDUCE_MAX, x, axes, &job.slices) &&
           each_tile(context, &job, exponentiate_step) &&
           td_reduce(context, TD_REDUCE_SUM, y, axes, &job.slices) &&
           each_tile(context, &job, normalise_step);
}

typedef struct {
    const fold_half_table *kernels;
    const td_tensor *halves;
    float *floats;
} conversion;

static void widen(void *argument, size_t begin, size_t end) {
    const conversion *job = argument;
    job->kernels->widen(job->halves->dtype, job->floats + begin, (const uint16_t *)job->halves->data + begin,
                        end - begin);
}

static void narrow(void *argument, size_t begin, size_t end) {
    const conversion *job = argument;
    job->kernels->narrow(job->halves->dtype, (uint16_t *)job->halves->data + begin, job->floats + begin,
                         end - begin);
}

static bool softmax_of_halves(td_context *context, const td_tensor *x, int axis, const td_tensor *y) {
    td_tensor wide;
    return td_tensor_new(context, TD_FLOAT32, x->rank, x->shape, &wide) &&
           td_parallel(context, x->count, CONVERSION_GRAIN, widen,
                       &(conversion){fold_half_kernels(context), x, wide.data}) &&
           softmax(context, &wide, axis, &wide) &&
           td_parallel(context, x->count, CONVERSION_GRAIN, narrow,
                       &(conversion){fold_half_kernels(context), y, wide.data});
}

static bool run(td_context *context, const td_argument *arguments, td_tensor *results) {
    const td_tensor *x = &arguments[X].tensor;
    int axis;
    if (!td_axis_resolve(context, "axis", arguments[AXIS].integer, x->rank, &axis) ||
        !td_tensor_new(context, x->dtype, x->rank, x->shape, results)) {
        return false;
    }
    if (x->count == 0) {
        return true;
    }
    bool half = td_dtype_size(x->dtype) < sizeof(float);
    return half ? softmax_of_halves(context, x, axis, results) : softmax(context, x, axis, results);
}

const td_op td_op_softmax = {
    .name = "softmax",
    .summary = "exp(x) divided by its sum along an axis. Large values do not overflow.",
    .parameters =
        (const td_parameter[]){
            [X] = {.name = "x", .kind = TD_TENSOR, .dtypes = TD_FLOATS, .summary = "The logits."},
            [AXIS] = {.name = "axis",
                      .kind = TD_INTEGER,
                      .fallback = "-1",
                      .summary = "The axis along which the results add up to 1."},
            {0},
        },
    .results = (const td_result[]){{"y", "The probabilities, in x's shape and dtype."}, {0}},
    .flags = TD_PREFERS_FLOAT,
    .example_request = "{\"x\":[[1000,1000],[0,-1000]]}",
    .example_reply = "{\"y\":{\"dtype\":\"float64\",\"shape\":[2,2],\"data\":[[0.5,0.5],[1.0,0.0]]}}",
    .run = run,
};
