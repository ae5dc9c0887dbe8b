// Sums of exponentials that cannot overflow. A block of elements is read twice while it is in the cache: for
// its maximum, and then for the powers of the elements less that maximum.
#include "ops/kernels/exp.h"
#include "ops/kernels/fold_keys.h"
#include "ops/kernels/fold_loops.h"

#include <math.h>

// The sizes of a block: of a run, and of rows and columns.
#define BLOCK_LENGTH 2048
#define BLOCK_ROWS 32
#define BLOCK_COLUMNS 256
// The elements exponentiated together, since the CPU needs several vectors to hide their latency.
#define STEP 64

#define ADD(total, element) ((total) + (element))

// In both, a NaN wins.
TD_INLINE float higher_float(float a, float b) {
    return td_select_float((b > a) | (b != b), b, a);
}

TD_INLINE double higher_double(double a, double b) {
    return td_select_double((b > a) | (b != b), b, a);
}

// The sum, taken relative to a maximum that is at least its own.
TD_INLINE double sum_below(fold_powers total, double max) {
    return total.sum * td_exp_nonpositive_double(total.max - max);
}

TD_INLINE fold_powers add_powers(fold_powers a, fold_powers b) {
    double max = higher_double(a.max, b.max);
    return (fold_powers){max, sum_below(a, max) + sum_below(b, max)};
}

#define NO_POWERS -INFINITY, 0 // NOLINT(bugprone-macro-parentheses): it is a list of members.
FOLD_DEFINE(join_powers, FOLD_RUN_PLAINLY, fold_powers, fold_powers, FOLD_TO_POWERS, NO_POWERS, add_powers, ,
            join_powers)

TD_INLINE float max_float_run(float max, const float *x, size_t length) {
    return float_of_key(best_key(key_of_float(max, true), x, length, true), true);
}

FOLD_START(max_double, double, -INFINITY)
FOLD_RUN_IN_LANES(max_double, double, double, higher_double, higher_double)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define POWERS_ACROSS(type)                                                                                  \
    static void take_block_##type(fold_powers *totals, const type *x, size_t rows, size_t stride,            \
                                  size_t columns) {                                                          \
        type maxima[BLOCK_COLUMNS];                                                                          \
        double sums[BLOCK_COLUMNS];                                                                          \
        for (size_t i = 0; i < columns; i++) {                                                               \
            maxima[i] = (type)totals[i].max;                                                                 \
        }                                                                                                    \
        for (size_t row = 0; row < rows; row++) {                                                            \
            for (size_t i = 0; i < columns; i++) {                                                           \
                maxima[i] = higher_##type(maxima[i], x[row * stride + i]);                                   \
            }                                                                                                \
        }                                                                                                    \
        for (size_t i = 0; i < columns; i++) {                                                               \
            sums[i] = sum_below(totals[i], maxima[i]);                                                       \
        }                                                                                                    \
        for (size_t row = 0; row < rows; row++) {                                                            \
            fold_prefetch(x + row * stride, columns * sizeof *x, columns * sizeof *x);                       \
            for (size_t i = 0; i < columns; i++) {                                                           \
                sums[i] += td_exp_nonpositive_##type(x[row * stride + i] - maxima[i]);                       \
            }                                                                                                \
        }                                                                                                    \
        for (size_t i = 0; i < columns; i++) {                                                               \
            totals[i] = (fold_powers){maxima[i], sums[i]};                                                   \
        }                                                                                                    \
    }                                                                                                        \
    static void across_##type(void *totals, const void *elements, size_t rows, size_t stride,                \
                              size_t columns) {                                                              \
        for (size_t row = 0; row < rows; row += BLOCK_ROWS) {                                                \
            for (size_t at = 0; at < columns; at += BLOCK_COLUMNS) {                                         \
                take_block_##type((fold_powers *)totals + at, (const type *)elements + row * stride + at,    \
                                  TD_MIN(BLOCK_ROWS, rows - row), stride,                                    \
                                  TD_MIN(BLOCK_COLUMNS, columns - at));                                      \
            }                                                                                                \
        }                                                                                                    \
    }

#define POWERS_OF_RUN(type)                                                                                  \
    FOLD_START(sum_##type, double, 0)                                                                        \
    FOLD_RUN_IN_LANES(sum_##type, type, double, ADD, ADD)                                                    \
    static fold_powers take_run_##type(fold_powers total, const type *x, size_t length) {                    \
        type max = max_##type##_run((type)total.max, x, length), powers[BLOCK_LENGTH];                       \
        size_t at = 0;                                                                                       \
        for (; at + STEP <= length; at += STEP) {                                                            \
            fold_prefetch(x + at, length * sizeof *x, STEP * sizeof *x);                                     \
            _Pragma("GCC unroll 4") for (size_t i = 0; i < STEP; i++) {                                      \
                powers[at + i] = td_exp_nonpositive_##type(x[at + i] - max);                                 \
            }                                                                                                \
        }                                                                                                    \
        TD_VECTOR_LOOP for (; at < length; at++) {                                                           \
            powers[at] = td_exp_nonpositive_##type(x[at] - max);                                             \
        }                                                                                                    \
        double earlier = total.sum > 0 ? sum_below(total, max) : 0;                                          \
        return (fold_powers){max, sum_##type##_run(earlier, powers, length)};                                \
    }

// Runs too short to fill the vectors are turned into columns.
#define POWERS_ALONG(type)                                                                                   \
    static void take_short_runs_##type(fold_powers *totals, const type *x, size_t runs, size_t length) {     \
        type turned[BLOCK_ROWS * STEP];                                                                      \
        for (size_t first = 0; first < runs; first += STEP) {                                                \
            size_t columns = TD_MIN(STEP, runs - first);                                                     \
            for (size_t row = 0; row < length; row++) {                                                      \
                for (size_t i = 0; i < columns; i++) {                                                       \
                    turned[row * STEP + i] = x[(first + i) * length + row];                                  \
                }                                                                                            \
            }                                                                                                \
            take_block_##type(totals + first, turned, length, STEP, columns);                                \
        }                                                                                                    \
    }                                                                                                        \
    static void along_##type(void *totals, const void *elements, size_t runs, size_t length) {               \
        fold_powers *to = totals;                                                                            \
        const type *x = elements;                                                                            \
        if (length <= BLOCK_ROWS) {                                                                          \
            take_short_runs_##type(to, x, runs, length);                                                     \
            return;                                                                                          \
        }                                                                                                    \
        for (size_t run = 0; run < runs; run++, x += length) {                                               \
            for (size_t at = 0; at < length; at += BLOCK_LENGTH) {                                           \
                to[run] = take_run_##type(to[run], x + at, TD_MIN(BLOCK_LENGTH, length - at));               \
            }                                                                                                \
        }                                                                                                    \
    }

#define POWERS(type)                                                                                         \
    POWERS_ACROSS(type)                                                                                      \
    POWERS_OF_RUN(type)                                                                                      \
    POWERS_ALONG(type)                                                                                       \
    static const fold_loops powers_##type = {sizeof(type), sizeof(fold_powers), FOLD_TO_POWERS,              \
                                             &join_powers, join_powers_start,   along_##type,                \
                                             across_##type};
// NOLINTEND(bugprone-macro-parentheses)

POWERS(float)
POWERS(double)

const fold_table TD_KERNELS(fold_powers_kernels) = {
    {[TD_FLOAT32] = &powers_float, [TD_FLOAT64] = &powers_double}};
