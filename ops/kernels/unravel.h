// Row-major offsets to coordinates, with multiplications in place of divisions.
#ifndef OPS_KERNELS_UNRAVEL_H
#define OPS_KERNELS_UNRAVEL_H

#include "ops/kernels/dispatch.h"
#include "tensord/tensor.h"

#include <libdivide.h>

typedef struct {
    struct libdivide_u64_branchfree_t magic;
    uint64_t value;
    // All ones for the divisor 1, which libdivide's branch-free form refuses; else 0.
    uint64_t is_one;
} td_divisor;

// `value` is at least 1.
static inline td_divisor td_divisor_of(uint64_t value) {
    return (td_divisor){libdivide_u64_branchfree_gen(TD_MAX(value, 2)), value, value == 1 ? UINT64_MAX : 0};
}

TD_INLINE uint64_t td_divide(uint64_t number, const td_divisor *divisor) {
    uint64_t quotient = libdivide_u64_branchfree_do(number, &divisor->magic);
    return (quotient & ~divisor->is_one) | (number & divisor->is_one);
}

typedef struct {
    int rank;
    td_divisor axes[TD_MAX_RANK];
} td_unravel;

// A shape with an empty axis is fine, but has no offsets.
static inline void td_unravel_prepare(td_unravel *unravel, int rank, const int64_t *shape) {
    unravel->rank = rank;
    for (int axis = 0; axis < rank; axis++) {
        unravel->axes[axis] = td_divisor_of((uint64_t)TD_MAX(shape[axis], 1));
    }
}

TD_INLINE void td_store_coordinate(void *coordinates, size_t at, size_t width, uint64_t value) {
    if (width == sizeof(int32_t)) {
        ((int32_t *)coordinates)[at] = (int32_t)value;
    } else {
        ((int64_t *)coordinates)[at] = (int64_t)value;
    }
}

// Writes the `rank` coordinates of one offset, each of `width` bytes (4 or 8). `rank` is at least 1.
TD_INLINE void td_unravel_one(const td_divisor *axes, int rank, uint64_t offset, size_t width, void *row) {
#pragma GCC unroll 4
    for (int axis = rank - 1; axis > 0; axis--) {
        uint64_t quotient = td_divide(offset, &axes[axis]);
        td_store_coordinate(row, (size_t)axis, width, offset - quotient * axes[axis].value);
        offset = quotient;
    }
    td_store_coordinate(row, 0, width, offset);
}

TD_INLINE void td_unravel_rank(const td_divisor *restrict axes, int rank, const uint64_t *restrict offsets,
                               size_t count, size_t width, char *restrict rows) {
    for (size_t i = 0; i < count; i++) {
        td_unravel_one(axes, rank, offsets[i], width, rows + i * (size_t)rank * width);
    }
}

// Writes [count, rank] coordinates of `width` bytes, which should be the constant 4 or 8. The offsets lie
// within the shape and do not overlap `rows`.
TD_INLINE void td_unravel_offsets(const td_unravel *unravel, const uint64_t *offsets, size_t count,
                                  size_t width, void *rows) {
    switch (unravel->rank) {
    case 0:
        break;
#define TD_UNRAVEL_CASE(rank)                                                                                \
    case rank:                                                                                               \
        td_unravel_rank(unravel->axes, rank, offsets, count, width, rows);                                   \
        break;
        TD_UNRAVEL_CASE(1)
        TD_UNRAVEL_CASE(2)
        TD_UNRAVEL_CASE(3)
        TD_UNRAVEL_CASE(4)
        TD_UNRAVEL_CASE(5)
#undef TD_UNRAVEL_CASE
    default:
        td_unravel_rank(unravel->axes, unravel->rank, offsets, count, width, rows);
    }
}

#endif
