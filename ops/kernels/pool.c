#include "ops/kernels/pool.h"

#include "ops/kernels/lanes.h"

#include <math.h>
#include <string.h>

// NOLINTBEGIN(misc-redundant-expression): only NaN differs from itself.
#define WINS(tap, total) (((tap) > (total)) | ((tap) != (tap)))
#define MAX_SCALAR(total, tap) (WINS(tap, total) ? (tap) : (total))
#define MAX_VECTOR(total, tap) TD_VECTOR_SELECT(WINS(tap, total), tap, total)
#define SUM_SCALAR(total, tap) ((total) + (tap))
#define SUM_VECTOR SUM_SCALAR

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define POOL_LOOPS(name, OPERATION, tap_type, total_type, neutral)                                           \
    static void clear_##name(void *totals, size_t count) {                                                   \
        for (size_t i = 0; i < count; i++) {                                                                 \
            ((total_type *)totals)[i] = neutral;                                                             \
        }                                                                                                    \
    }                                                                                                        \
    TD_INLINE void fold_vector_##name(total_type *totals, const tap_type *from, pool_taps taps) {            \
        TD_VECTOR(total_type) total, tap = {0};                                                              \
        memcpy(&total, totals, sizeof total);                                                                \
        for (size_t t = 0; t < taps.count; t++) {                                                            \
            for (size_t lane = 0; lane < TD_LANES(total_type); lane++) {                                     \
                tap[lane] = (from + t * taps.step)[lane * taps.stride];                                      \
            }                                                                                                \
            total = OPERATION##_VECTOR(total, tap);                                                          \
        }                                                                                                    \
        memcpy(totals, &total, sizeof total);                                                                \
    }                                                                                                        \
    TD_INLINE void fold_all_##name(total_type *restrict totals, size_t count, pool_taps taps) {              \
        const tap_type *from = taps.from;                                                                    \
        size_t i = 0;                                                                                        \
        for (; i + TD_LANES(total_type) <= count; i += TD_LANES(total_type)) {                               \
            fold_vector_##name(totals + i, from + i * taps.stride, taps);                                    \
        }                                                                                                    \
        for (; i < count; i++) {                                                                             \
            for (size_t t = 0; t < taps.count; t++) {                                                        \
                total_type tap = from[i * taps.stride + t * taps.step];                                      \
                totals[i] = OPERATION##_SCALAR(totals[i], tap);                                              \
            }                                                                                                \
        }                                                                                                    \
    }                                                                                                        \
    static void fold_##name(void *totals, size_t count, const pool_taps *taps) {                             \
        if (taps->stride == 1) {                                                                             \
            fold_all_##name(totals, count, (pool_taps){taps->from, 1, taps->step, taps->count});             \
        } else {                                                                                             \
            fold_all_##name(totals, count, *taps);                                                           \
        }                                                                                                    \
    }
// NOLINTEND(bugprone-macro-parentheses)

POOL_LOOPS(max_uint8, MAX, uint8_t, uint8_t, 0)
POOL_LOOPS(max_int64, MAX, int64_t, int64_t, INT64_MIN)
POOL_LOOPS(max_uint64, MAX, uint64_t, uint64_t, 0)
POOL_LOOPS(max_float32, MAX, float, float, -INFINITY)
POOL_LOOPS(max_float64, MAX, double, double, -INFINITY)
POOL_LOOPS(sum_float32, SUM, float, double, 0)
POOL_LOOPS(sum_float64, SUM, double, double, 0)
// NOLINTEND(misc-redundant-expression)

const pool_table TD_KERNELS(pool_kernels) = {
    .max = {[TD_UINT8] = {clear_max_uint8, fold_max_uint8},
            [TD_INT64] = {clear_max_int64, fold_max_int64},
            [TD_UINT64] = {clear_max_uint64, fold_max_uint64},
            [TD_FLOAT32] = {clear_max_float32, fold_max_float32},
            [TD_FLOAT64] = {clear_max_float64, fold_max_float64}},
    .sum = {[TD_FLOAT32] = {clear_sum_float32, fold_sum_float32},
            [TD_FLOAT64] = {clear_sum_float64, fold_sum_float64}},
};
