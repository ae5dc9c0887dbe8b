// The largest of several planes at each point of their bilinear enlargement. A cell is the part between four
// neighbours of the source, and only the planes that can win somewhere in a cell are computed there.
#ifndef OPS_KERNELS_CELLS_H
#define OPS_KERNELS_CELLS_H

#include "ops/kernels/dispatch.h"

// The most rows of a band.
#define CELL_ROWS 16
// Rows of the source, of the weights and of the winners have this many spare elements at their end.
#define CELL_PADDING 8
// The words of a band's `marks`.
#define CELL_MARKS(planes) (((planes) + 31) / 32 * CELL_PADDING)

// Rows of the result that lie between the same two rows of the source. A pair of weights is not negative, and
// its sum is 1 but for rounding.
typedef struct {
    const atomic_int *cancel;
    // Each is [planes, width + CELL_PADDING], from `load`.
    const float *top, *bottom;
    size_t planes, width;
    // Column i lies between the source's columns first[i] and first[i] + 1, and `first` never falls.
    size_t columns;
    const size_t *first;
    const float *left_weights, *right_weights;
    size_t rows;
    const float *top_weights, *bottom_weights;
    uint32_t *marks;
    // [rows, columns + CELL_PADDING]. The first of equal planes wins.
    int32_t *winners;
} cell_band;

typedef struct {
    // Copies a row times `sign`, and pads it. False if it holds a NaN, or a number whose sums may overflow.
    bool (*load)(float *to, const float *from, size_t width, float sign);
    // It computes as the kernels of interpolate.h do, so it finds the same winners.
    void (*find_winners)(const cell_band *band);
    // to[i] = start + step * winners[i]
    void (*widen)(int64_t *to, const int32_t *winners, size_t count, int32_t start, int32_t step);
} cell_table;

TD_DECLARE_KERNELS(cell_table, cell_kernels)

#endif
