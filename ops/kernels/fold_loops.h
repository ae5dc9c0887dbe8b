// The loops of a fold, written once for every type.
#ifndef OPS_KERNELS_FOLD_LOOPS_H
#define OPS_KERNELS_FOLD_LOOPS_H

#include "ops/kernels/fold.h"
#include "ops/kernels/move.h"

// The compiler may not reorder floats, so a run of them is dealt to this many totals, which it can vectorise.
#define FOLD_LANES 16
// A fold has one stream where a copy has two, so it prefetches twice as far.
#define FOLD_AHEAD (2 * (size_t)TD_PREFETCH_DISTANCE)

TD_INLINE void fold_prefetch(const void *near, size_t ahead, size_t bytes) {
    for (size_t line = 0; line < bytes; line += TD_CACHE_LINE) {
        td_will_read(near, ahead + line);
    }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.

// One total for the run. The compiler vectorises this for integers.
#define FOLD_RUN_PLAINLY(name, element, total, take, merge)                                                  \
    TD_INLINE total name##_run(total result, const element *x, size_t length) {                              \
        for (size_t i = 0; i < length; i++) {                                                                \
            result = take(result, x[i]);                                                                     \
        }                                                                                                    \
        return result;                                                                                       \
    }

// Unrolling by half keeps the lanes a loop until it is vectorised, and then puts them in registers.
#define FOLD_RUN_IN_LANES(name, element, total, take, merge)                                                 \
    TD_INLINE total name##_run(total result, const element *x, size_t length) {                              \
        size_t at = 0;                                                                                       \
        if (length >= FOLD_LANES) {                                                                          \
            total lanes[FOLD_LANES];                                                                         \
            name##_start(lanes, FOLD_LANES);                                                                 \
            for (; at + FOLD_LANES <= length; at += FOLD_LANES) {                                            \
                fold_prefetch(x + at, FOLD_AHEAD, FOLD_LANES * sizeof *x);                                   \
                _Pragma("GCC unroll 8") for (size_t i = 0; i < FOLD_LANES; i++) {                            \
                    lanes[i] = take(lanes[i], x[at + i]);                                                    \
                }                                                                                            \
            }                                                                                                \
            for (size_t i = 0; i < FOLD_LANES; i += 4) {                                                     \
                result =                                                                                     \
                    merge(result, merge(merge(lanes[i], lanes[i + 1]), merge(lanes[i + 2], lanes[i + 3])));  \
            }                                                                                                \
        }                                                                                                    \
        for (; at < length; at++) {                                                                          \
            result = take(result, x[at]);                                                                    \
        }                                                                                                    \
        return result;                                                                                       \
    }

// Four rows at a time, so that a total is loaded and stored once for four elements.
#define FOLD_ACROSS(name, element, total, take)                                                              \
    static void name##_across(void *totals, const void *elements, size_t rows, size_t stride,                \
                              size_t columns) {                                                              \
        total *restrict to = totals;                                                                         \
        size_t row = 0;                                                                                      \
        for (; row + 4 <= rows; row += 4) {                                                                  \
            const element *x = (const element *)elements + row * stride;                                     \
            TD_VECTOR_LOOP                                                                                   \
            for (size_t i = 0; i < columns; i++) {                                                           \
                total half = take(take(to[i], x[i]), x[stride + i]);                                         \
                to[i] = take(take(half, x[2 * stride + i]), x[3 * stride + i]);                              \
            }                                                                                                \
        }                                                                                                    \
        for (; row < rows; row++) {                                                                          \
            const element *x = (const element *)elements + row * stride;                                     \
            TD_VECTOR_LOOP                                                                                   \
            for (size_t i = 0; i < columns; i++) {                                                           \
                to[i] = take(to[i], x[i]);                                                                   \
            }                                                                                                \
        }                                                                                                    \
    }

#define FOLD_START(name, total, ...)                                                                         \
    static void name##_start(void *totals, size_t count) {                                                   \
        for (size_t i = 0; i < count; i++) {                                                                 \
            ((total *)totals)[i] = (total){__VA_ARGS__};                                                     \
        }                                                                                                    \
    }

// Defines the fold_loops `name`. `take` joins a total and an element, and `merge` two totals.
#define FOLD_DEFINE(name, RUN, element, total, kind, identity, take, merge, join)                            \
    FOLD_START(name, total, identity)                                                                        \
    RUN(name, element, total, take, merge)                                                                   \
    static void name##_along(void *totals, const void *elements, size_t runs, size_t length) {               \
        total *to = totals;                                                                                  \
        for (size_t run = 0; run < runs; run++) {                                                            \
            to[run] = name##_run(to[run], (const element *)elements + run * length, length);                 \
        }                                                                                                    \
    }                                                                                                        \
    FOLD_ACROSS(name, element, total, take)                                                                  \
    static const fold_loops name = {sizeof(element), sizeof(total), kind,         &join,                     \
                                    name##_start,    name##_along,  name##_across};

// NOLINTEND(bugprone-macro-parentheses)

#endif
