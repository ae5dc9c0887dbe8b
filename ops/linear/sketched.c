// With q and t the vectors and q' and t' their rounded forms, q.t = q'.t' + (q - q').t' + q.(t - t'). The
// last two terms are at most the products of their vectors' lengths.
#include "ops/linear/sketched.h"

#include <math.h>
#include <string.h>

// Within these limits nothing overflows, and what underflows is far less than the least error.
#define LARGEST 0x1p40f
#define SMALLEST 0x1p-40f
#define LEAST_ERROR 0x1p-50
// The roundings in a bound itself are fewer than this.
#define OWN_ROUNDINGS 16
#define PIECE_TERMS ((size_t)1 << 23)
// Rounding an element takes as long as this many terms.
#define ROUNDING_COST 64

static size_t padded_depth(vector_list vectors) {
    return td_piece_count(vectors.depth, SKETCH_TERMS) * SKETCH_TERMS;
}

// Where a vector's levels go: in groups of SKETCH_TERMS, which stand `step` bytes apart.
typedef struct {
    uint8_t *bytes;
    size_t step;
    int levels, offset;
    float sign;
} level_target;

static bool round_vector(vector_list vectors, size_t index, level_target to, sketch_facts *facts) {
    const float *from = (const float *)vectors.matrix.data + index * vectors.matrix.row_stride;
    float largest = SMALLEST;
    for (size_t k = 0; k < vectors.depth; k++) {
        if (!(fabsf(from[k]) <= LARGEST)) {
            return false;
        }
        largest = TD_MAX(largest, fabsf(from[k]));
    }
    *facts = (sketch_facts){.scale = largest / (float)to.levels};
    double squares = 0, rest_squares = 0, inverse = 1.0 / facts->scale;
    for (size_t k = 0; k < vectors.depth; k++) {
        double value = from[k] * to.sign;
        int level = (int)(value * inverse + copysign(0.5, value));
        double rest = value - (double)facts->scale * level;
        to.bytes[k / SKETCH_TERMS * to.step + k % SKETCH_TERMS] = (uint8_t)(level + to.offset);
        facts->level_sum += level;
        squares += value * value;
        rest_squares += rest * rest;
    }
    // The error also covers matmul's rounding of each term, with a factor of two to spare.
    double error = sqrt(rest_squares) + LEAST_ERROR, length = sqrt(squares) + error;
    facts->error = (float)(error + length * (double)(vectors.depth + OWN_ROUNDINGS) * 0x1p-23);
    facts->length = (float)length;
    return true;
}

typedef struct {
    vector_list table;
    table_sketch *sketch;
    atomic_bool is_unfit;
} sketching;

static void sketch_panels(void *argument, size_t begin, size_t end) {
    sketching *job = argument;
    size_t size = SKETCH_PANEL * padded_depth(job->table);
    memset(job->sketch->panels + begin * size, 0, (end - begin) * size);
    for (size_t index = begin * SKETCH_PANEL; index < end * SKETCH_PANEL; index++) {
        size_t panel = index / SKETCH_PANEL, lane = index % SKETCH_PANEL;
        level_target to = {job->sketch->panels + panel * size + lane * SKETCH_TERMS,
                           (size_t)SKETCH_PANEL * SKETCH_TERMS, SKETCH_TABLE_LEVELS, SKETCH_OFFSET, 1};
        sketch_facts facts = {.error = -INFINITY};
        if (index < job->table.count && !round_vector(job->table, index, to, &facts)) {
            job->is_unfit = true;
        }
        job->sketch->facts[panel].scales[lane] = facts.scale;
        job->sketch->facts[panel].errors[lane] = facts.error;
        job->sketch->facts[panel].lengths[lane] = facts.length;
    }
}

bool td_sketch_table(td_context *context, vector_list table, table_sketch *sketch) {
    size_t count = td_piece_count(table.count, SKETCH_PANEL), size = SKETCH_PANEL * padded_depth(table);
    *sketch = (table_sketch){count, .panels = td_allocate(context, count, size)};
    sketch->facts = sketch->panels ? td_allocate(context, count, sizeof *sketch->facts) : NULL;
    sketching job = {table, sketch, false};
    return sketch->facts &&
           td_parallel(context, count, PIECE_TERMS / ROUNDING_COST / size, sketch_panels, &job) &&
           !job.is_unfit;
}

typedef struct {
    const sketch_table *kernels;
    sketch_product product;
} bounding;

static void bound_panels(void *argument, size_t begin, size_t end) {
    const bounding *job = argument;
    for (size_t panel = begin; panel < end; panel++) {
        job->kernels->bound_panel(&job->product, panel);
    }
}

bool td_sketch_bounds(td_context *context, const table_sketch *sketch, vector_list queries, float sign,
                      td_tensor *bounds) {
    size_t count = td_piece_count(queries.count, SKETCH_GROUP) * SKETCH_GROUP, depth = padded_depth(queries);
    size_t pitch = sketch->panel_count * SKETCH_PANEL;
    uint8_t *levels = td_allocate_zeroed(context, count, depth);
    sketch_facts *facts = levels ? td_allocate_zeroed(context, count, sizeof *facts) : NULL;
    for (size_t i = 0; facts && i < queries.count; i++) {
        level_target to = {levels + i * depth, SKETCH_TERMS, SKETCH_QUERY_LEVELS, 0, sign};
        if (!td_keep_going(context) || !round_vector(queries, i, to, &facts[i])) {
            return false;
        }
    }
    int64_t shape[] = {(int64_t)count, (int64_t)pitch};
    if (!facts || !td_tensor_new(context, TD_FLOAT32, 2, shape, bounds)) {
        return false;
    }
    bounding job = {
        sketch_kernels(context),
        {depth, sketch->panels, sketch->facts, count, (const int8_t *)levels, facts, bounds->data, pitch}};
    shape[0] = (int64_t)queries.count;
    return td_parallel(context, sketch->panel_count, PIECE_TERMS / TD_MAX(SKETCH_PANEL * depth * count, 1),
                       bound_panels, &job) &&
           td_tensor_describe(context, TD_FLOAT32, 2, shape, bounds);
}
