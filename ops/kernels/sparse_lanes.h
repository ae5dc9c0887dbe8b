// One coordinate of several rows at a time, in the compiler's vector types, which suit every target.
#ifndef OPS_KERNELS_SPARSE_LANES_H
#define OPS_KERNELS_SPARSE_LANES_H

#include "ops/kernels/sparse_rows.h"

#ifdef TD_AVX2
#define LANES 4
#else
#define LANES 2
#endif

typedef uint64_t word_lanes __attribute__((vector_size(LANES * sizeof(uint64_t))));
typedef double real_lanes __attribute__((vector_size(LANES * sizeof(double))));

// The sign bit is set where the coordinate is outside [0, last]. For words and for lanes of them.
#define OUTSIDE_SIGN(coordinate, last) ((coordinate) | ((last) - (coordinate)))

TD_INLINE word_lanes load_column(const int64_t *first, size_t rank) {
    const uint64_t *at = (const uint64_t *)first;
#if LANES == 4
    return (word_lanes){at[0], at[rank], at[2 * rank], at[3 * rank]};
#else
    return (word_lanes){at[0], at[rank]};
#endif
}

TD_INLINE void store_column(int64_t *first, size_t rank, word_lanes column) {
    for (size_t lane = 0; lane < LANES; lane++) {
        first[lane * rank] = (int64_t)column[lane];
    }
}

TD_INLINE bool any_sign(word_lanes signs) {
    uint64_t all = 0;
    for (size_t lane = 0; lane < LANES; lane++) {
        all |= signs[lane];
    }
    return all >> 63;
}

// Asks for as many coordinates as `count`, some way ahead.
TD_INLINE void prefetch_rows(const int64_t *rows, size_t count) {
    for (size_t offset = 0; offset < count * sizeof *rows; offset += TD_CACHE_LINE) {
        td_will_read(rows, TD_PREFETCH_DISTANCE + offset);
    }
}

// For a few dozen rows. It stops at one that is outside.
TD_INLINE bool linearise_words(const int64_t *restrict rows, size_t count, size_t rank,
                               const int64_t *restrict shape, uint64_t *restrict offsets) {
    prefetch_rows(rows, count * rank);
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++, rows += rank) {
        uint64_t offset = 0;
        for (size_t axis = 0; axis < rank; axis++) {
            if ((uint64_t)rows[axis] >= (uint64_t)shape[axis]) {
                return false;
            }
            offset = offset * (uint64_t)shape[axis] + (uint64_t)rows[axis];
        }
        offsets[row] = offset;
    }
    return true;
}

#endif
