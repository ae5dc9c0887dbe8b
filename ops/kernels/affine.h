// The inner loop of affine_grid.
#ifndef OPS_KERNELS_AFFINE_H
#define OPS_KERNELS_AFFINE_H

#include "ops/kernels/dispatch.h"

// Points at equal steps along a line. Point i is origin + direction * (first + 2 * i) / extent, which is
// exact in the middle of a row and at its ends.
typedef struct {
    // 2 or 3.
    int coordinates;
    double origin[3];
    double direction[3];
    double first;
    double extent;
} affine_line;

typedef struct {
    void (*points)(double *to, int count, const affine_line *line);
} affine_table;

TD_DECLARE_KERNELS(affine_table, affine_kernels)

#endif
