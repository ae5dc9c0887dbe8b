#include "ops/kernels/softmax.h"

#include "ops/kernels/exp.h"
#include "ops/kernels/fold_keys.h"
#include "ops/kernels/slice_loops.h"

#include <math.h>

// The elements exponentiated together. Each vector is a long chain of dependent work, so the CPU needs
// several.
#define STEP 64
// The totals to which a slice's powers are dealt, so that no CPU changes the order of their additions.
#define LANES (STEP / 4)

TD_INLINE void prefetch_step(const void *read, const void *write, size_t ahead, size_t width) {
    for (size_t line = 0; line < STEP * width; line += TD_CACHE_LINE) {
        td_will_read(read, ahead + line);
        td_will_write(write, ahead + line);
    }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define SOFTMAX_LOOPS(type)                                                                                  \
    TD_INLINE type minus_##type(type x, const type *values, size_t slice) {                                  \
        return x - values[slice];                                                                            \
    }                                                                                                        \
    TD_INLINE type times_##type(type x, const type *values, size_t slice) {                                  \
        return x * values[slice];                                                                            \
    }                                                                                                        \
    TD_BY_SLICE(subtract_##type, type, minus_##type)                                                         \
    TD_BY_SLICE(multiply_##type, type, times_##type)                                                         \
    static void normalise_##type(void *to, const void *from, const td_tile *tile, const void *slices) {      \
        const type *sums = slices;                                                                           \
        type factors[SOFTMAX_SLICES];                                                                        \
        for (size_t i = 0; i < tile->blocks * tile->columns; i++) {                                          \
            factors[i] = td_select_##type(sums[i] > 0, 1 / sums[i], NAN);                                    \
        }                                                                                                    \
        multiply_##type(to, from, tile, factors);                                                            \
    }                                                                                                        \
    TD_INLINE void powers_##type(type *restrict powers, const type *restrict x, type max) {                  \
        _Pragma("GCC unroll 4") for (size_t i = 0; i < STEP; i++) {                                          \
            powers[i] = td_exp_nonpositive_##type(x[i] - max);                                               \
        }                                                                                                    \
    }                                                                                                        \
    static void exponentiate_##type(void *to, const void *from, size_t count, const void *max,               \
                                    const void *next) {                                                      \
        type *y = to;                                                                                        \
        const type *x = from;                                                                                \
        const type shift = *(const type *)max;                                                               \
        size_t at = 0;                                                                                       \
        for (; at + STEP <= count; at += STEP) {                                                             \
            type powers[STEP];                                                                               \
            prefetch_step(next, y + count, at * sizeof *x, sizeof *x);                                       \
            powers_##type(powers, x + at, shift);                                                            \
            memcpy(y + at, powers, sizeof powers);                                                           \
        }                                                                                                    \
        TD_VECTOR_LOOP for (; at < count; at++) {                                                            \
            y[at] = td_exp_nonpositive_##type(x[at] - shift);                                                \
        }                                                                                                    \
    }
// NOLINTEND(bugprone-macro-parentheses)

// NOLINTBEGIN(clang-analyzer-core.*): it cannot tell that blocks * columns factors cover every slice.
SOFTMAX_LOOPS(float)
SOFTMAX_LOOPS(double)
// NOLINTEND(clang-analyzer-core.*)

TD_INLINE void take_step(float *y, const float *x, float max, double *restrict sums) {
    float powers[STEP];
    powers_float(powers, x, max);
    memcpy(y, powers, sizeof powers);
    const float *upper = powers + STEP / 2;
    _Pragma("GCC unroll 8") for (size_t i = 0; i < LANES; i++) {
        sums[i] += (powers[i] + powers[LANES + i]) + (upper[i] + upper[LANES + i]);
    }
}

// The last step is filled up with minus infinity, whose power is 0.
TD_INLINE void take_tail(float *y, const float *x, size_t count, float max, double *sums) {
    float padded[STEP];
    for (size_t i = 0; i < STEP; i++) {
        padded[i] = -INFINITY;
    }
    memcpy(padded, x, count * sizeof *x);
    take_step(padded, padded, max, sums);
    memcpy(y, padded, count * sizeof *y);
}

static void whole_slice(float *y, const float *x, size_t count) {
    float max = float_of_key(best_key(INT32_MIN, x, count, true), true);
    size_t ahead = TD_MAX(count * sizeof *x, TD_PREFETCH_DISTANCE), at = 0;
    double sums[LANES] = {0}, sum = 0;
    for (; at + STEP <= count; at += STEP) {
        prefetch_step(x + at, y + at, ahead, sizeof *x);
        take_step(y + at, x + at, max, sums);
    }
    if (at < count) {
        prefetch_step(x + at, y + at, ahead, sizeof *x);
        take_tail(y + at, x + at, count - at, max, sums);
    }
    for (size_t i = 0; i < LANES; i += 4) {
        sum += (sums[i] + sums[i + 1]) + (sums[i + 2] + sums[i + 3]);
    }
    float factor = sum > 0 ? (float)(1 / sum) : NAN;
    for (size_t i = 0; i < count; i++) {
        y[i] *= factor;
    }
}

const softmax_table TD_KERNELS(softmax_kernels) = {
    .float32 = {subtract_float, normalise_float, exponentiate_float},
    .float64 = {subtract_double, normalise_double, exponentiate_double},
    .whole_slice = whole_slice,
};
