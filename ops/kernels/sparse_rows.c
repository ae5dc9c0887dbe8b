#include "ops/kernels/sparse_rows.h"

// Rows that are handled between two rounds of prefetching, and how far ahead it reaches, in coordinates.
#define GROUP 8
#define AHEAD 256

// Runs `statement` for each `row`. The hardware's own prefetching stops at every page, and falls behind.
#define FOR_EACH_ROW(statement)                                                                              \
    size_t done = 0;                                                                                         \
    for (; done + GROUP <= count; done += GROUP) {                                                           \
        for (size_t line = 0; line < rank; line++) {                                                         \
            sparse_prefetch(rows, (done * rank + line * GROUP + AHEAD) * sizeof *rows);                      \
        }                                                                                                    \
        for (size_t row = done; row < done + GROUP; row++) {                                                 \
            statement;                                                                                       \
        }                                                                                                    \
    }                                                                                                        \
    for (size_t row = done; row < count; row++) {                                                            \
        statement;                                                                                           \
    }

// The sign bit is set where the coordinate is outside [0, size).
TD_INLINE uint64_t outside_sign(int64_t coordinate, int64_t size) {
    return (uint64_t)coordinate | ((uint64_t)size - 1 - (uint64_t)coordinate);
}

TD_INLINE uint64_t row_outside_sign(const int64_t *row, size_t rank, const int64_t *shape) {
    uint64_t signs = 0;
    for (size_t axis = 0; axis < rank; axis++) {
        signs |= outside_sign(row[axis], shape[axis]);
    }
    return signs;
}

static bool any_outside(const int64_t *rows, size_t count, int axes, const int64_t *shape) {
    uint64_t signs = 0;
    SPARSE_WITH_RANK(axes, FOR_EACH_ROW(signs |= row_outside_sign(rows + row * rank, rank, shape)))
    return signs >> 63;
}

// Without branches: in sorted rows, the axis that decides is hard to predict.
TD_INLINE uint64_t row_order_flaws(const int64_t *row, size_t rank) {
    const int64_t *before = row - rank;
    uint64_t below = 0;
    uint64_t equal = UINT64_MAX;
    for (size_t axis = 0; axis < rank; axis++) {
        below |= equal & -(uint64_t)(row[axis] < before[axis]);
        equal &= -(uint64_t)(row[axis] == before[axis]);
    }
    return (below & TD_ROW_DESCENDS) | (equal & TD_ROW_REPEATS);
}

static unsigned order_flaws(const int64_t *rows, size_t count, int axes) {
    uint64_t flaws = 0;
    SPARSE_WITH_RANK(axes, FOR_EACH_ROW(flaws |= row_order_flaws(rows + row * rank, rank)))
    return (unsigned)flaws;
}

TD_INLINE void widen_by_row(const int64_t *restrict row, size_t rank, sparse_ranges *restrict ranges) {
    for (size_t axis = 0; axis < rank; axis++) {
        ranges->low[axis] = TD_MIN(ranges->low[axis], row[axis]);
        ranges->high[axis] = TD_MAX(ranges->high[axis], row[axis]);
    }
}

static void widen(const int64_t *restrict rows, size_t count, int axes, sparse_ranges *restrict ranges){
    SPARSE_WITH_RANK(axes, FOR_EACH_ROW(widen_by_row(rows + row * rank, rank, ranges)))}

TD_INLINE uint64_t
    linearise_row(const int64_t *row, size_t rank, const sparse_linear_map *map, uint64_t *key) {
    uint64_t sum = -map->bias;
    for (size_t axis = 0; axis < rank; axis++) {
        sum += (uint64_t)row[axis] * map->strides[axis];
    }
    uint64_t signs = row_outside_sign(row, rank, map->shape);
    *key = sum;
    return signs;
}

static bool linearise(const int64_t *restrict rows, size_t count, int axes,
                      const sparse_linear_map *restrict map, uint64_t *restrict keys) {
    uint64_t signs = 0;
    SPARSE_WITH_RANK(axes, FOR_EACH_ROW(signs |= linearise_row(rows + row * rank, rank, map, &keys[row])))
    return !(signs >> 63);
}

const sparse_row_table TD_KERNELS(sparse_row_kernels) = {any_outside, order_flaws, widen, linearise};
