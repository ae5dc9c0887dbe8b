// Arithmetic on the totals of floats.
#ifndef OPS_KERNELS_FOLD_TOTALS_H
#define OPS_KERNELS_FOLD_TOTALS_H

#include "ops/kernels/fold.h"
#include "ops/kernels/select.h"

#include <math.h>

// Knuth's two-sum finds the error of an addition exactly.
TD_INLINE fold_pair add_to_pair(fold_pair total, double element) {
    double sum = total.sum + element;
    double taken = sum - total.sum;
    return (fold_pair){sum, total.lost + ((total.sum - (sum - taken)) + (element - taken))};
}

TD_INLINE fold_pair add_pairs(fold_pair a, fold_pair b) {
    return add_to_pair((fold_pair){a.sum, a.lost + b.lost}, b.sum);
}

// An error that is not finite comes from a sum that is not.
TD_INLINE double close_pair(fold_pair total) {
    return total.sum + td_select_double(fabs(total.lost) < INFINITY, total.lost, 0);
}

// Which NaN an operation gives depends on the order of its operands, which is the compiler's choice. So every
// NaN in a result becomes the same one.
TD_INLINE float td_one_nan_float(float value) {
    return td_select_float(isnan(value), NAN, value);
}

TD_INLINE double td_one_nan_double(double value) {
    return td_select_double(isnan(value), NAN, value);
}

#endif
