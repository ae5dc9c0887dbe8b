// Loops that read rows of int64 coordinates.
#ifndef OPS_KERNELS_SPARSE_ROWS_H
#define OPS_KERNELS_SPARSE_ROWS_H

#include "ops/kernels/move.h"
#include "tensord/sparse.h"

// A case of a switch, in which `statement` sees `name` as the value.
#define SPARSE_CASE(label, name, value, statement)                                                           \
    label : {                                                                                                \
        const size_t name = (size_t)(value);                                                                 \
        statement;                                                                                           \
        break;                                                                                               \
    }

// Runs `statement` with `rank` as a constant where the rank is a common one.
#define SPARSE_WITH_RANK(value, statement)                                                                   \
    switch (value) {                                                                                         \
        SPARSE_CASE(case 1, rank, 1, statement)                                                              \
        SPARSE_CASE(case 2, rank, 2, statement)                                                              \
        SPARSE_CASE(case 3, rank, 3, statement)                                                              \
        SPARSE_CASE(case 4, rank, 4, statement)                                                              \
        SPARSE_CASE(case 5, rank, 5, statement)                                                              \
        SPARSE_CASE(default, rank, value, statement)                                                         \
    }

// A row's key is the sum of coordinate << shift, less the bias, modulo 2^64.
typedef struct {
    int64_t shape[TD_MAX_RANK];
    int shifts[TD_MAX_RANK];
    uint64_t bias;
} sparse_packing;

typedef struct {
    int64_t low[TD_MAX_RANK];
    int64_t high[TD_MAX_RANK];
} sparse_ranges;

typedef struct {
    bool (*any_outside)(const int64_t *rows, size_t count, int axes, const int64_t *shape);
    // The flaws in the order of all the rows together. It reads the row before the first.
    unsigned (*order_flaws)(const int64_t *rows, size_t count, int axes);
    // Widens the ranges to hold the rows.
    void (*widen)(const int64_t *rows, size_t count, int axes, sparse_ranges *ranges);
    // Writes every key, and tells whether all the rows are inside the packing's shape.
    bool (*pack)(const int64_t *rows, size_t count, int axes, const sparse_packing *packing, uint64_t *keys);
    // Writes the row-major offsets of a few dozen rows. False where one is outside the shape.
    bool (*linearise)(const int64_t *rows, size_t count, int axes, const int64_t *shape, uint64_t *offsets);
} sparse_row_table;

TD_DECLARE_KERNELS(sparse_row_table, sparse_row_kernels)

// The number of rows with about this many coordinates.
static inline size_t sparse_rows_in(size_t coordinates, int rank) {
    return coordinates / (size_t)TD_MAX(rank, 1);
}

// Coordinates in a piece of td_parallel, and in a block that stays in the first cache.
#define SPARSE_PIECE ((size_t)1 << 17)
#define SPARSE_BLOCK ((size_t)1 << 10)

#endif
