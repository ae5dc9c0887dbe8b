#include "ops/kernels/sparse_remap.h"
#include "ops/kernels/sparse_lanes.h"

// Few enough rows that the prefetches for the next block are under way during the divisions.
#define BLOCK_ROWS 32

// Vector units cannot multiply or divide 64-bit integers, but up to this dense size doubles do both exactly.
// For an offset x and a dimension d, (x + 1/2) / d - 1/2 is at least 1 / (2d) inside the interval that rounds
// to floor(x / d), and multiplying by the reciprocal errs by less than 2^-51 x / d.
#define REAL_SIZE_LIMIT ((int64_t)1 << 50)

// Adding it rounds a small double to an integer, which then stands in the low bits of the sum.
#define ROUNDER 0x1.8p52
#define ROUNDER_BITS 0x4338000000000000U

typedef struct {
    word_lanes last;
    real_lanes size;
} old_axis;

typedef struct {
    real_lanes size;
    real_lanes middle;
    real_lanes reciprocal;
} new_axis;

typedef struct {
    old_axis from[TD_MAX_RANK];
    new_axis to[TD_MAX_RANK];
} real_plan;

static void prepare(const sparse_remap *mapping, real_plan *plan) {
    const real_lanes zero = {0};
    for (int axis = 0; axis < mapping->from->rank; axis++) {
        int64_t size = mapping->old_shape[axis];
        plan->from[axis] = (old_axis){(word_lanes){0} + ((uint64_t)size - 1), zero + (double)size};
    }
    for (int axis = 0; axis < mapping->new_shape.rank; axis++) {
        real_lanes size = zero + (double)mapping->new_shape.axes[axis].value;
        plan->to[axis] = (new_axis){size, (size - 1) / 2, 1 / size};
    }
}

TD_INLINE bool linearise_reals(const int64_t *restrict rows, size_t rank, const old_axis *restrict axes,
                               real_lanes *restrict offsets) {
    word_lanes signs = {0};
    for (size_t group = 0; group < BLOCK_ROWS / LANES; group++, rows += LANES * rank) {
        prefetch_rows(rows, LANES * rank);
        real_lanes offset = {0};
        for (size_t axis = 0; axis < rank; axis++) {
            word_lanes column = load_column(rows + axis, rank);
            signs |= OUTSIDE_SIGN(column, axes[axis].last);
            real_lanes real = (real_lanes)(column | ROUNDER_BITS) - ROUNDER;
            offset = axis > 0 ? offset * axes[axis].size + real : real;
        }
        offsets[group] = offset;
    }
    return !any_sign(signs);
}

// Axis by axis, so that the long chains of neighbouring groups overlap.
TD_INLINE void unravel_reals(real_lanes *restrict offsets, size_t rank, const new_axis *restrict axes,
                             int64_t *restrict rows) {
    for (size_t axis = rank; axis-- > 0;) {
        for (size_t group = 0; group < BLOCK_ROWS / LANES; group++) {
            real_lanes coordinate = offsets[group];
            prefetch_rows(rows + (axis * (BLOCK_ROWS / LANES) + group) * LANES, 1);
            if (axis > 0) {
                offsets[group] = (coordinate - axes[axis].middle) * axes[axis].reciprocal + ROUNDER - ROUNDER;
                coordinate -= offsets[group] * axes[axis].size;
            }
            store_column(rows + group * LANES * rank + axis, rank,
                         (word_lanes)(coordinate + ROUNDER) ^ ROUNDER_BITS);
        }
    }
}

static bool remap_reals(const sparse_remap *mapping, const real_plan *plan, const int64_t *from,
                        int64_t *to) {
    real_lanes offsets[BLOCK_ROWS / LANES];
    bool inside;
    SPARSE_WITH_RANK(mapping->from->rank, inside = linearise_reals(from, rank, plan->from, offsets));
    SPARSE_WITH_RANK(mapping->new_shape.rank, unravel_reals(offsets, rank, plan->to, to));
    return inside;
}

static bool remap_words(const sparse_remap *mapping, const int64_t *from, size_t count, int64_t *to) {
    uint64_t offsets[BLOCK_ROWS];
    bool inside;
    SPARSE_WITH_RANK(mapping->from->rank,
                     inside = linearise_words(from, count, rank, mapping->old_shape, offsets));
    if (!inside) {
        return false;
    }
    prefetch_rows(to, count * (size_t)mapping->new_shape.rank);
    td_unravel_offsets(&mapping->new_shape, offsets, count, sizeof *to, to);
    return true;
}

static void remap(void *argument, size_t begin, size_t end) {
    sparse_remap *mapping = argument;
    real_plan plan;
    prepare(mapping, &plan);
    for (size_t row = begin; row < end; row += BLOCK_ROWS) {
        size_t count = TD_MIN(BLOCK_ROWS, end - row);
        const int64_t *from = td_sparse_at(mapping->from, row);
        int64_t *to = mapping->to + row * (size_t)mapping->new_shape.rank;
        bool by_reals = count == BLOCK_ROWS && mapping->size <= REAL_SIZE_LIMIT;
        if (!(by_reals ? remap_reals(mapping, &plan, from, to) : remap_words(mapping, from, count, to))) {
            mapping->outside = true;
            return;
        }
    }
}

const sparse_remap_table TD_KERNELS(sparse_remap_kernels) = {remap};
