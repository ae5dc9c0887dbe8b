#include "ops/kernels/softmax.h"

#include "ops/kernels/exp.h"
#include "ops/kernels/move.h"

#include <math.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators.
#define BY_SLICE(name, type, operator)                                                                       \
    static void name(void *to, const void *from, const td_tile *tile, const void *slices) {                  \
        type *y = to;                                                                                        \
        const type *x = from;                                                                                \
        const size_t rows = tile->rows, columns = tile->columns, stride = tile->stride;                      \
        for (size_t block = 0; block < tile->blocks; block++) {                                              \
            const type *restrict values = (const type *)slices + block * columns;                            \
            size_t first = block * rows * stride, end = first + rows * stride;                               \
            if (stride == 1) {                                                                               \
                const type value = *values;                                                                  \
                TD_VECTOR_LOOP                                                                               \
                for (size_t i = first; i < end; i++) {                                                       \
                    y[i] = x[i] operator value;                                                              \
                }                                                                                            \
                continue;                                                                                    \
            }                                                                                                \
            for (size_t row = first; row < end; row += stride) {                                             \
                TD_VECTOR_LOOP                                                                               \
                for (size_t i = 0; i < columns; i++) {                                                       \
                    y[row + i] = x[row + i] operator values[i];                                              \
                }                                                                                            \
            }                                                                                                \
        }                                                                                                    \
    }

#define SOFTMAX_LOOPS(type)                                                                                  \
    BY_SLICE(subtract_##type, type, -)                                                                       \
    BY_SLICE(multiply_##type, type, *)                                                                       \
    static void normalise_##type(void *to, const void *from, const td_tile *tile, const void *slices) {      \
        const type *sums = slices;                                                                           \
        type factors[SOFTMAX_SLICES];                                                                        \
        for (size_t i = 0; i < tile->blocks * tile->columns; i++) {                                          \
            factors[i] = td_select_##type(sums[i] > 0, 1 / sums[i], NAN);                                    \
        }                                                                                                    \
        multiply_##type(to, from, tile, factors);                                                            \
    }                                                                                                        \
    static void exponentiate_##type(void *to, const void *from, size_t count, const void *max,               \
                                    const void *next) {                                                      \
        enum { LINE = TD_CACHE_LINE / sizeof(type) };                                                        \
        type *y = to;                                                                                        \
        const type *x = from;                                                                                \
        const type shift = *(const type *)max;                                                               \
        size_t at = 0;                                                                                       \
        for (; at + LINE <= count; at += LINE) {                                                             \
            td_will_read(next, at * sizeof *x);                                                              \
            td_will_write(y + at, count * sizeof *y);                                                        \
            TD_VECTOR_LOOP for (size_t i = 0; i < LINE; i++) {                                               \
                y[at + i] = td_exp_nonpositive_##type(x[at + i] - shift);                                    \
            }                                                                                                \
        }                                                                                                    \
        for (; at < count; at++) {                                                                           \
            y[at] = td_exp_nonpositive_##type(x[at] - shift);                                                \
        }                                                                                                    \
    }
// NOLINTEND(bugprone-macro-parentheses)

// NOLINTBEGIN(clang-analyzer-core.*): it cannot tell that blocks * columns factors cover every slice.
SOFTMAX_LOOPS(float)
SOFTMAX_LOOPS(double)
// NOLINTEND(clang-analyzer-core.*)

const softmax_table TD_KERNELS(softmax_kernels) = {
    .float32 = {subtract_float, normalise_float, exponentiate_float},
    .float64 = {subtract_double, normalise_double, exponentiate_double},
};
