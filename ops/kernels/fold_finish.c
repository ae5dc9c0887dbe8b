// What surrounds a fold: halves on their way in, and totals on their way to results.
#include "ops/kernels/fold.h"
#include "ops/kernels/fold_log.h"
#include "ops/kernels/fold_totals.h"
#include "ops/kernels/halves.h"
#include "ops/kernels/move.h"
#include "ops/kernels/unravel.h"

#include <math.h>

// This and the next leave doubles at the start of the totals.
static void close_pairs(double *totals, size_t count) {
    for (size_t i = 0; i < count; i++) {
        totals[i] = close_pair((fold_pair){totals[2 * i], totals[2 * i + 1]});
    }
}

static void close_powers(double *totals, size_t count) {
    for (size_t i = 0; i < count; i++) {
        fold_powers total = {totals[2 * i], totals[2 * i + 1]};
        totals[i] = total.max + td_select_double(total.sum > 0, fold_log(total.sum), 0);
    }
}

static void apply_ending(double *sums, size_t count, fold_ending ending) {
    for (size_t i = 0; ending.divisor != 1 && i < count; i++) {
        sums[i] /= (double)ending.divisor;
    }
    for (size_t i = 0; ending.takes_root && i < count; i++) {
        sums[i] = sqrt(sums[i]);
    }
    for (size_t i = 0; ending.takes_log && i < count; i++) {
        sums[i] = fold_log(sums[i]);
    }
}

static void finish_floats(td_dtype dtype, void *results, double *sums, size_t count) {
    if (dtype == TD_FLOAT32) {
        for (size_t i = 0; i < count; i++) {
            ((float *)results)[i] = td_one_nan_float((float)sums[i]);
        }
        return;
    }
    double *settled = dtype == TD_FLOAT64 ? results : sums;
    for (size_t i = 0; i < count; i++) {
        settled[i] = td_one_nan_double(sums[i]);
    }
    for (size_t i = 0; dtype != TD_FLOAT64 && i < count; i++) {
        ((uint16_t *)results)[i] =
            dtype == TD_FLOAT16 ? td_double_to_float16(sums[i]) : td_double_to_bfloat16(sums[i]);
    }
}

// The least integer of the dtype, and how far above it the greatest lies, which is all ones.
static int64_t least_of(td_dtype dtype) {
    return td_dtype_in(dtype, TD_SIGNED) ? INT64_MIN >> (64 - 8 * td_dtype_size(dtype)) : 0;
}

static uint64_t span_of(td_dtype dtype) {
    return UINT64_MAX >> (64 - 8 * td_dtype_size(dtype));
}

// Leaves 64-bit quotients at the start of the totals, and stops at the first that does not fit.
static size_t settle_int128(td_dtype dtype, char *totals, size_t count, size_t divisor) {
    const int64_t least = least_of(dtype);
    const uint64_t span = span_of(dtype);
    for (size_t i = 0; i < count; i++) {
        __int128 sum;
        memcpy(&sum, totals + i * sizeof sum, sizeof sum);
        sum = divisor > 1 ? sum / divisor : sum;
        if ((unsigned __int128)(sum - least) > span) {
            return i;
        }
        uint64_t quotient = (uint64_t)sum;
        memcpy(totals + i * sizeof quotient, &quotient, sizeof quotient);
    }
    return count;
}

// The first loop has no exit, so that it is vectorised.
static size_t first_misfit(td_dtype dtype, const uint64_t *sums, size_t count) {
    const uint64_t least = (uint64_t)least_of(dtype), span = span_of(dtype);
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        bits |= sums[i] - least;
    }
    size_t at = bits > span ? 0 : count;
    while (at < count && sums[at] - least <= span) {
        at++;
    }
    return at;
}

static void divide_int64(uint64_t *sums, size_t count, size_t by) {
    const td_divisor divisor = td_divisor_of(by);
    for (size_t i = 0; i < count; i++) {
        uint64_t sign = -(sums[i] >> 63);
        sums[i] = (td_divide((sums[i] ^ sign) - sign, &divisor) ^ sign) - sign;
    }
}

TD_INLINE void keep_low_bytes(char *restrict results, const uint64_t *restrict wide, size_t count,
                              size_t width) {
    for (size_t i = 0; i < count; i++) {
        uint64_t value = wide[i];
        memcpy(results + i * width, &value, width);
    }
}

static size_t finish_integers(td_dtype dtype, void *results, fold_total total, void *totals, size_t count,
                              size_t divisor) {
    if (total == FOLD_TO_INT64 && divisor != 1) {
        divide_int64(totals, count, divisor);
    }
    size_t fitting = total == FOLD_TO_INT128  ? settle_int128(dtype, totals, count, divisor)
                     : total == FOLD_TO_INT64 ? first_misfit(dtype, totals, count)
                                              : count;
    TD_BY_WIDTH(td_dtype_size(dtype), keep_low_bytes, results, totals, fitting);
    return fitting;
}

static size_t finish(td_dtype dtype, void *results, fold_total total, void *totals, size_t count,
                     fold_ending ending) {
    if (td_dtype_in(dtype, TD_WHOLE)) {
        return finish_integers(dtype, results, total, totals, count, ending.divisor);
    }
    if (total == FOLD_TO_ELEMENT) {
        td_narrow_halves(dtype, results, totals, count);
        return count;
    }
    if (total == FOLD_TO_PAIR) {
        close_pairs(totals, count);
    } else if (total == FOLD_TO_POWERS) {
        close_powers(totals, count);
    }
    apply_ending(totals, count, ending);
    finish_floats(dtype, results, totals, count);
    return count;
}

const fold_finish_table TD_KERNELS(fold_finish_kernels) = {td_widen_halves, td_narrow_halves, finish};
