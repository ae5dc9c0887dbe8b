// Sums that lose next to nothing on the way: float32 is added as float64, and float64 keeps its rounding
// errors.
#include "ops/kernels/fold_loops.h"
#include "ops/kernels/fold_totals.h"

#define ADD(total, element) ((total) + (element))
#define ADD_WRAPPING(total, element) ((total) + (uint64_t)(element))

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

#define INTEGER_SUM(name, element, take)                                                                     \
    FOLD_DEFINE(name, FOLD_RUN_PLAINLY, element, uint64_t, FOLD_TO_INT64, 0, take, , join_int64)
#define WIDE_SUM(name, RUN, element, take)                                                                   \
    FOLD_DEFINE(name, RUN, element, __int128, FOLD_TO_INT128, 0, take, , join_int128)
#define FLOAT_SUM(name, element, take)                                                                       \
    FOLD_DEFINE(name, FOLD_RUN_IN_LANES, element, double, FOLD_TO_DOUBLE, 0, take, ADD, sum_doubles)

WIDE_SUM(join_int128, FOLD_RUN_PLAINLY, __int128, ADD)
WIDE_SUM(sum_int64, RUN_IN_HALVES, int64_t, ADD)
WIDE_SUM(sum_uint64, RUN_IN_HALVES, uint64_t, ADD)
INTEGER_SUM(join_int64, uint64_t, ADD_WRAPPING)
INTEGER_SUM(sum_int8, int8_t, ADD_WRAPPING)
INTEGER_SUM(sum_int16, int16_t, ADD_WRAPPING)
INTEGER_SUM(sum_int32, int32_t, ADD_WRAPPING)
INTEGER_SUM(sum_uint8, uint8_t, ADD_WRAPPING)
INTEGER_SUM(sum_uint16, uint16_t, ADD_WRAPPING)
INTEGER_SUM(sum_uint32, uint32_t, ADD_WRAPPING)
FLOAT_SUM(sum_doubles, double, ADD)
FLOAT_SUM(sum_float32, float, ADD)
FOLD_DEFINE(sum_pairs, FOLD_RUN_PLAINLY, fold_pair, fold_pair, FOLD_TO_PAIR, 0, add_pairs, , sum_pairs)

// As FOLD_RUN_IN_LANES, with the two halves of the pairs apart, which saves a shuffle at every step.
TD_INLINE fold_pair run_in_pairs(fold_pair result, const double *x, size_t length,
                                 fold_pair (*take)(fold_pair total, double element)) {
    enum { LANES = TD_CACHE_LINE / sizeof *x };
    size_t at = 0;
    if (length >= FOLD_LANES) {
        double sums[LANES] = {0};
        double lost[LANES] = {0};
        for (; at + LANES <= length; at += LANES) {
            td_will_read(x + at, FOLD_AHEAD);
#pragma GCC unroll 4
            for (size_t i = 0; i < LANES; i++) {
                fold_pair lane = take((fold_pair){sums[i], lost[i]}, x[at + i]);
                sums[i] = lane.sum;
                lost[i] = lane.lost;
            }
        }
        for (size_t i = 0; i < LANES; i++) {
            result = add_pairs(result, (fold_pair){sums[i], lost[i]});
        }
    }
    for (; at < length; at++) {
        result = take(result, x[at]);
    }
    return result;
}

#define RUN_IN_PAIRS(name, element, total, take, merge)                                                      \
    TD_INLINE fold_pair name##_run(fold_pair result, const double *x, size_t length) {                       \
        return run_in_pairs(result, x, length, take);                                                        \
    }
#define PAIR_SUM(name, take)                                                                                 \
    FOLD_DEFINE(name, RUN_IN_PAIRS, double, fold_pair, FOLD_TO_PAIR, 0, take, , sum_pairs)

TD_INLINE fold_pair add_magnitude_to_pair(fold_pair total, double element) {
    return add_to_pair(total, fabs(element));
}

TD_INLINE fold_pair add_square_to_pair(fold_pair total, double element) {
    return add_to_pair(total, element * element);
}

PAIR_SUM(sum_float64, add_to_pair)
PAIR_SUM(magnitudes_float64, add_magnitude_to_pair)
PAIR_SUM(squares_float64, add_square_to_pair)

#define ADD_FLOAT_MAGNITUDE(total, element) ((total) + fabsf(element))
#define ADD_FLOAT_SQUARE(total, element) ((total) + (double)(element) * (element))
FLOAT_SUM(magnitudes_float32, float, ADD_FLOAT_MAGNITUDE)
FLOAT_SUM(squares_float32, float, ADD_FLOAT_SQUARE)

TD_INLINE uint64_t magnitude_of(int64_t element) {
    return element < 0 ? -(uint64_t)element : (uint64_t)element;
}

// A square that no dtype can hold counts as 2^64, which is still too large and cannot overflow the total.
TD_INLINE __int128 capped_square(uint64_t magnitude) {
    return magnitude >> 32 ? (__int128)1 << 64 : (__int128)(magnitude * magnitude);
}

// The same for 32 bits.
TD_INLINE uint64_t capped_square_32(uint32_t magnitude) {
    uint32_t capped = TD_MIN(magnitude, 1U << 16);
    return (uint64_t)capped * capped;
}

#define ADD_SIGNED_SQUARE_32(total, element) ((total) + capped_square_32((uint32_t)magnitude_of(element)))
#define ADD_UNSIGNED_SQUARE_32(total, element) ((total) + capped_square_32(element))
#define ADD_MAGNITUDE(total, element) ((total) + magnitude_of(element))
#define ADD_NARROW_SQUARE(total, element) ((total) + (uint64_t)((uint32_t)(element) * (uint32_t)(element)))
#define ADD_SIGNED_SQUARE(total, element) ((total) + capped_square(magnitude_of(element)))
#define ADD_UNSIGNED_SQUARE(total, element) ((total) + capped_square(element))

INTEGER_SUM(magnitudes_int8, int8_t, ADD_MAGNITUDE)
INTEGER_SUM(magnitudes_int16, int16_t, ADD_MAGNITUDE)
INTEGER_SUM(magnitudes_int32, int32_t, ADD_MAGNITUDE)
WIDE_SUM(magnitudes_int64, FOLD_RUN_PLAINLY, int64_t, ADD_MAGNITUDE)
INTEGER_SUM(squares_int8, int8_t, ADD_NARROW_SQUARE)
INTEGER_SUM(squares_int16, int16_t, ADD_NARROW_SQUARE)
INTEGER_SUM(squares_uint8, uint8_t, ADD_NARROW_SQUARE)
INTEGER_SUM(squares_uint16, uint16_t, ADD_NARROW_SQUARE)
INTEGER_SUM(squares_int32, int32_t, ADD_SIGNED_SQUARE_32)
INTEGER_SUM(squares_uint32, uint32_t, ADD_UNSIGNED_SQUARE_32)
WIDE_SUM(squares_int64, FOLD_RUN_PLAINLY, int64_t, ADD_SIGNED_SQUARE)
WIDE_SUM(squares_uint64, FOLD_RUN_PLAINLY, uint64_t, ADD_UNSIGNED_SQUARE)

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
    .magnitudes = {[TD_BOOL] = &sum_uint8,
                   [TD_INT8] = &magnitudes_int8,
                   [TD_INT16] = &magnitudes_int16,
                   [TD_INT32] = &magnitudes_int32,
                   [TD_INT64] = &magnitudes_int64,
                   [TD_UINT8] = &sum_uint8,
                   [TD_UINT16] = &sum_uint16,
                   [TD_UINT32] = &sum_uint32,
                   [TD_UINT64] = &sum_uint64,
                   [TD_FLOAT32] = &magnitudes_float32,
                   [TD_FLOAT64] = &magnitudes_float64},
    .squares = {[TD_BOOL] = &sum_uint8,
                [TD_INT8] = &squares_int8,
                [TD_INT16] = &squares_int16,
                [TD_INT32] = &squares_int32,
                [TD_INT64] = &squares_int64,
                [TD_UINT8] = &squares_uint8,
                [TD_UINT16] = &squares_uint16,
                [TD_UINT32] = &squares_uint32,
                [TD_UINT64] = &squares_uint64,
                [TD_FLOAT32] = &squares_float32,
                [TD_FLOAT64] = &squares_float64},
};
