#include "ops/kernels/sparse_lanes.h"

#include <string.h>

#define BLOCK_ROWS 32

// Runs `statement` for each `row` of `rows`. A prefetch in the inner loop would keep it from being
// vectorised.
#define FOR_EACH_ROW(statement)                                                                              \
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {                                             \
        size_t block = TD_MIN(BLOCK_ROWS, count - first);                                                    \
        prefetch_rows(rows + first * rank, block * rank);                                                    \
        for (size_t i = 0; i < block; i++) {                                                                 \
            const int64_t *row = rows + (first + i) * rank;                                                  \
            statement;                                                                                       \
        }                                                                                                    \
    }

TD_INLINE uint64_t row_outside_sign(const int64_t *row, size_t rank, const int64_t *shape) {
    uint64_t signs = 0;
    for (size_t axis = 0; axis < rank; axis++) {
        signs |= OUTSIDE_SIGN((uint64_t)row[axis], (uint64_t)shape[axis] - 1);
    }
    return signs;
}

static bool any_outside(const int64_t *rows, size_t count, int axes, const int64_t *shape) {
    uint64_t signs = 0;
    SPARSE_WITH_RANK(axes, FOR_EACH_ROW(signs |= row_outside_sign(row, rank, shape)));
    return signs >> 63;
}

// Without branches: in sorted rows, the axis that decides is hard to predict. Each axis outweighs all those
// after it, so the sum has the sign of the comparison.
TD_INLINE int64_t compare_to_previous(const int64_t *row, size_t rank) {
    const int64_t *before = row - rank;
    int64_t order = 0;
    for (size_t axis = 0; axis < rank; axis++) {
        order = 2 * order + (row[axis] > before[axis]) - (row[axis] < before[axis]);
    }
    return order;
}

static unsigned order_flaws(const int64_t *rows, size_t count, int axes) {
    if (axes == 0) {
        return count > 0 ? TD_ROW_REPEATS : 0;
    }
    int64_t signs = 0;
    int64_t repeats = 0;
    int64_t ascents = 0;
    SPARSE_WITH_RANK(axes, FOR_EACH_ROW(int64_t order = compare_to_previous(row, rank); signs |= order;
                                        ascents |= -order; repeats |= ~(order | -order)));
    return (signs < 0 ? TD_ROW_DESCENDS : 0) | (repeats < 0 ? TD_ROW_REPEATS : 0) |
           (ascents < 0 ? TD_ROW_ASCENDS : 0);
}

TD_INLINE void widen_by_row(const int64_t *restrict row, size_t rank, sparse_ranges *restrict ranges) {
    for (size_t axis = 0; axis < rank; axis++) {
        ranges->low[axis] = TD_MIN(ranges->low[axis], row[axis]);
        ranges->high[axis] = TD_MAX(ranges->high[axis], row[axis]);
    }
}

static void widen(const int64_t *restrict rows, size_t count, int axes, sparse_ranges *restrict ranges) {
    SPARSE_WITH_RANK(axes, FOR_EACH_ROW(widen_by_row(row, rank, ranges)));
}

TD_INLINE bool pack_rows(const int64_t *restrict rows, size_t count, size_t rank,
                         const sparse_packing *restrict packing, uint64_t *restrict keys) {
    word_lanes signs = {0};
    size_t row = 0;
    for (; row + LANES <= count; row += LANES) {
        prefetch_rows(rows + row * rank, LANES * rank);
        word_lanes key = (word_lanes){0} - packing->bias;
        for (size_t axis = 0; axis < rank; axis++) {
            word_lanes column = load_column(rows + row * rank + axis, rank);
            signs |= OUTSIDE_SIGN(column, (uint64_t)packing->shape[axis] - 1);
            key += column << packing->shifts[axis];
        }
        memcpy(keys + row, &key, sizeof key);
    }
    for (; row < count; row++) {
        signs |= row_outside_sign(rows + row * rank, rank, packing->shape);
        keys[row] = -packing->bias;
        for (size_t axis = 0; axis < rank; axis++) {
            keys[row] += (uint64_t)rows[row * rank + axis] << packing->shifts[axis];
        }
    }
    return !any_sign(signs);
}

static bool pack(const int64_t *rows, size_t count, int axes, const sparse_packing *packing, uint64_t *keys) {
    bool inside;
    SPARSE_WITH_RANK(axes, inside = pack_rows(rows, count, rank, packing, keys));
    return inside;
}

static bool linearise(const int64_t *rows, size_t count, int axes, const int64_t *shape, uint64_t *offsets) {
    bool inside;
    SPARSE_WITH_RANK(axes, inside = linearise_words(rows, count, rank, shape, offsets));
    return inside;
}

const sparse_row_table TD_KERNELS(sparse_row_kernels) = {any_outside, order_flaws, widen, pack, linearise};
