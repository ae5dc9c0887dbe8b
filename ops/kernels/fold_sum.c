// Sums that lose next to nothing on the way: float32 is added as float64, and float64 keeps its rounding
// errors.
#include "ops/kernels/fold_loops.h"

#define ADD(total, element) ((total) + (element))
#define ADD_WRAPPING(total, element) ((total) + (uint64_t)(element))

// Knuth's two-sum finds the error of an addition exactly.
TD_INLINE fold_pair add_to_pair(fold_pair total, double element) {
    double sum = total.sum + element;
    double taken = sum - total.sum;
    return (fold_pair){sum, total.lost + ((total.sum - (sum - taken)) + (element - taken))};
}

TD_INLINE fold_pair add_pairs(fold_pair a, fold_pair b) {
    return add_to_pair((fold_pair){a.sum, a.lost + b.lost}, b.sum);
}

// As FOLD_RUN_PLAINLY, in the 64-bit lanes that vectors have. The sum of the elements' upper halves tells how
// often their own sum has wrapped. A bias makes signed elements unsigned.
#define RUN_IN_HALVES(name, element, ...)                                                                    \
    TD_INLINE __int128 name##_run(__int128 result, const element *x, size_t length) {                        \
        const uint64_t bias = _Generic(*x, int64_t : (uint64_t)1 << 63, default : 0);                        \
        uint64_t wrapped = 0, upper = 0;                                                                     \
        for (size_t i = 0; i < length; i++) {                                                                \
            wrapped += (uint64_t)x[i] ^ bias;                                                                \
            upper += ((uint64_t)x[i] ^ bias) >> 32;                                                          \
        }                                                                                                    \
        return result + ((__int128)upper << 32) + (wrapped - (upper << 32)) - (__int128)bias * length;       \
    }

#define INTEGER_SUM(name, element)                                                                           \
    FOLD_DEFINE(name, FOLD_RUN_PLAINLY, element, uint64_t, FOLD_TO_INT64, 0, ADD_WRAPPING, , join_int64)
#define WIDE_SUM(name, RUN, element)                                                                         \
    FOLD_DEFINE(name, RUN, element, __int128, FOLD_TO_INT128, 0, ADD, , join_int128)

WIDE_SUM(join_int128, FOLD_RUN_PLAINLY, __int128)
WIDE_SUM(sum_int64, RUN_IN_HALVES, int64_t)
WIDE_SUM(sum_uint64, RUN_IN_HALVES, uint64_t)
INTEGER_SUM(join_int64, uint64_t)
INTEGER_SUM(sum_int8, int8_t)
INTEGER_SUM(sum_int16, int16_t)
INTEGER_SUM(sum_int32, int32_t)
INTEGER_SUM(sum_uint8, uint8_t)
INTEGER_SUM(sum_uint16, uint16_t)
INTEGER_SUM(sum_uint32, uint32_t)
FOLD_DEFINE(sum_doubles, FOLD_RUN_IN_LANES, double, double, FOLD_TO_DOUBLE, 0, ADD, ADD, sum_doubles)
FOLD_DEFINE(sum_float32, FOLD_RUN_IN_LANES, float, double, FOLD_TO_DOUBLE, 0, ADD, ADD, sum_doubles)
FOLD_DEFINE(sum_pairs, FOLD_RUN_PLAINLY, fold_pair, fold_pair, FOLD_TO_PAIR, 0, add_pairs, , sum_pairs)

// As FOLD_RUN_IN_LANES, with the two halves of the pairs apart, which saves a shuffle at every step.
#define RUN_IN_PAIRS(name, ...)                                                                              \
    TD_INLINE fold_pair name##_run(fold_pair result, const double *x, size_t length);
FOLD_DEFINE(sum_float64, RUN_IN_PAIRS, double, fold_pair, FOLD_TO_PAIR, 0, add_to_pair, , sum_pairs)

TD_INLINE fold_pair sum_float64_run(fold_pair result, const double *x, size_t length) {
    enum { LANES = TD_CACHE_LINE / sizeof *x };
    size_t at = 0;
    if (length >= FOLD_LANES) {
        double sums[LANES] = {0};
        double lost[LANES] = {0};
        for (; at + LANES <= length; at += LANES) {
            td_will_read(x + at, FOLD_AHEAD);
#pragma GCC unroll 4
            for (size_t i = 0; i < LANES; i++) {
                fold_pair lane = add_to_pair((fold_pair){sums[i], lost[i]}, x[at + i]);
                sums[i] = lane.sum;
                lost[i] = lane.lost;
            }
        }
        for (size_t i = 0; i < LANES; i++) {
            result = add_pairs(result, (fold_pair){sums[i], lost[i]});
        }
    }
    for (; at < length; at++) {
        result = add_to_pair(result, x[at]);
    }
    return result;
}

TD_WRITTEN_FOR_DTYPES(13);

const fold_sum_table TD_KERNELS(fold_sum_kernels) = {
    .sum = {[TD_BOOL] = &sum_uint8,
            [TD_INT8] = &sum_int8,
            [TD_INT16] = &sum_int16,
            [TD_INT32] = &sum_int32,
            [TD_INT64] = &sum_int64,
            [TD_UINT8] = &sum_uint8,
            [TD_UINT16] = &sum_uint16,
            [TD_UINT32] = &sum_uint32,
            [TD_UINT64] = &sum_uint64,
            [TD_FLOAT32] = &sum_float32,
            [TD_FLOAT64] = &sum_float64},
};
