#include "ops/kernels/affine.h"

#include "ops/kernels/select.h"

#include <math.h>

TD_INLINE void write_points(double *restrict to, int count, const affine_line *line, int coordinates) {
    for (int i = 0; i < count; i++) {
        double along = (line->first + 2 * i) / line->extent;
        for (int axis = 0; axis < coordinates; axis++) {
            double value = line->origin[axis] + line->direction[axis] * along;
            // Which of two NaNs a sum keeps depends on the build, so every NaN becomes the same one.
            to[i * coordinates + axis] = td_select_double(isnan(value), NAN, value);
        }
    }
}

static void points(double *to, int count, const affine_line *line) {
    if (line->coordinates == 2) {
        write_points(to, count, line, 2);
    } else {
        write_points(to, count, line, 3);
    }
}

const affine_table TD_KERNELS(affine_kernels) = {points};
