#include "ops/kernels/normalise.h"

#include "ops/kernels/fold_log.h"
#include "ops/kernels/fold_totals.h"
#include "ops/kernels/slice_loops.h"

// A slice with the norm 0 is divided by infinity, and so stays 0.
TD_INLINE double divisor_of(double sum, bool takes_root) {
    return td_select_double(sum == 0, INFINITY, takes_root ? sqrt(sum) : sum);
}

// NOLINTBEGIN(clang-analyzer-core.*): it cannot tell that blocks * columns values cover every slice.

// The reciprocal of a norm of float32 always fits float64, where a product is as good as a quotient.
#define TIMES(x, factors, slice) td_one_nan_float((float)((x) * ((const double *)(factors))[slice]))
#define OVER(x, divisors, slice) td_one_nan_double((x) / ((const double *)(divisors))[slice])
TD_BY_SLICE(multiply_float, float, TIMES)
TD_BY_SLICE(divide_double, double, OVER)

#define BY_NORM(name, takes_root)                                                                            \
    static void name##_float(void *to, const void *from, const td_tile *tile, const void *totals) {          \
        double factors[NORMALISE_SLICES];                                                                    \
        for (size_t i = 0; i < tile->blocks * tile->columns; i++) {                                          \
            factors[i] = 1 / divisor_of(((const double *)totals)[i], takes_root);                            \
        }                                                                                                    \
        multiply_float(to, from, tile, factors);                                                             \
    }                                                                                                        \
    static void name##_double(void *to, const void *from, const td_tile *tile, const void *totals) {         \
        double divisors[NORMALISE_SLICES];                                                                   \
        for (size_t i = 0; i < tile->blocks * tile->columns; i++) {                                          \
            divisors[i] = divisor_of(close_pair(((const fold_pair *)totals)[i]), takes_root);                \
        }                                                                                                    \
        divide_double(to, from, tile, divisors);                                                             \
    }

// The maximum is subtracted on its own, since a large one would swallow the logarithm. Only a slice without a
// finite maximum has the sum 0, and it becomes NaN.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define BY_POWERS(type)                                                                                      \
    typedef struct {                                                                                         \
        type maxima[NORMALISE_SLICES], logarithms[NORMALISE_SLICES];                                         \
    } shifts_##type;                                                                                         \
    TD_INLINE type shifted_##type(type x, const shifts_##type *by, size_t slice) {                           \
        return td_one_nan_##type((x - by->maxima[slice]) - by->logarithms[slice]);                           \
    }                                                                                                        \
    TD_BY_SLICE(shift_##type, type, shifted_##type)                                                          \
    static void by_powers_##type(void *to, const void *from, const td_tile *tile, const void *totals) {      \
        const fold_powers *powers = totals;                                                                  \
        shifts_##type by;                                                                                    \
        for (size_t i = 0; i < tile->blocks * tile->columns; i++) {                                          \
            by.maxima[i] = (type)powers[i].max;                                                              \
            by.logarithms[i] = (type)td_select_double(powers[i].sum > 0, fold_log(powers[i].sum), NAN);      \
        }                                                                                                    \
        shift_##type(to, from, tile, &by);                                                                   \
    }
// NOLINTEND(bugprone-macro-parentheses)

BY_NORM(by_magnitudes, false)
BY_NORM(by_squares, true)
BY_POWERS(float)
BY_POWERS(double)
// NOLINTEND(clang-analyzer-core.*)

const normalise_table TD_KERNELS(normalise_kernels) = {
    .float32 = {by_magnitudes_float, by_squares_float, by_powers_float},
    .float64 = {by_magnitudes_double, by_squares_double, by_powers_double},
};
