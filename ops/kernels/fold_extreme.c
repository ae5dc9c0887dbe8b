// Minima and maxima. A NaN wins.
#include "ops/kernels/fold_keys.h"
#include "ops/kernels/fold_loops.h"

#include <math.h>

// The floats between prefetches.
#define KEY_STEP 128

TD_INLINE float extreme_of_run(float result, const float *x, size_t length, bool largest) {
    int32_t best = key_of_float(result, largest);
    size_t at = 0;
    for (; at + KEY_STEP <= length; at += KEY_STEP) {
        fold_prefetch(x + at, FOLD_AHEAD, KEY_STEP * sizeof *x);
        best = best_key(best, x + at, KEY_STEP, largest);
    }
    return float_of_key(best_key(best, x + at, length - at, largest), largest);
}

#define RUN_BY_KEYS(name, element, total, take, merge)                                                       \
    TD_INLINE float name##_run(float result, const float *x, size_t length) {                                \
        return extreme_of_run(result, x, length, take(0, 1) > 0);                                            \
    }

TD_WRITTEN_FOR_DTYPES(13);

// X(dtype, type, its lowest value, its highest, how a run is folded, how two are compared)
#define ORDERED_TYPES(X)                                                                                     \
    X(TD_BOOL, uint8_t, 0, 1, FOLD_RUN_PLAINLY, INTEGER)                                                     \
    X(TD_INT8, int8_t, INT8_MIN, INT8_MAX, FOLD_RUN_PLAINLY, INTEGER)                                        \
    X(TD_INT16, int16_t, INT16_MIN, INT16_MAX, FOLD_RUN_PLAINLY, INTEGER)                                    \
    X(TD_INT32, int32_t, INT32_MIN, INT32_MAX, FOLD_RUN_PLAINLY, INTEGER)                                    \
    X(TD_INT64, int64_t, INT64_MIN, INT64_MAX, FOLD_RUN_IN_LANES, INTEGER)                                   \
    X(TD_UINT8, uint8_t, 0, UINT8_MAX, FOLD_RUN_PLAINLY, INTEGER)                                            \
    X(TD_UINT16, uint16_t, 0, UINT16_MAX, FOLD_RUN_PLAINLY, INTEGER)                                         \
    X(TD_UINT32, uint32_t, 0, UINT32_MAX, FOLD_RUN_PLAINLY, INTEGER)                                         \
    X(TD_UINT64, uint64_t, 0, UINT64_MAX, FOLD_RUN_IN_LANES, INTEGER)                                        \
    X(TD_FLOAT32, float, -INFINITY, INFINITY, RUN_BY_KEYS, FLOAT)                                            \
    X(TD_FLOAT64, double, -INFINITY, INFINITY, FOLD_RUN_IN_LANES, FLOAT)

#define INTEGER_BEATS(element, than, total) ((element)than(total))
#define FLOAT_BEATS(element, than, total) (((element)than(total)) | ((element) != (element)))

#define EXTREME(name, type, identity, RUN, BEATS, than)                                                      \
    TD_INLINE type name##_take(type total, type element) {                                                   \
        return BEATS(element, than, total) ? element : total;                                                \
    }                                                                                                        \
    FOLD_DEFINE(name, RUN, type, type, FOLD_TO_ELEMENT, identity, name##_take, name##_take, name)

#define X(dtype, type, lowest, highest, RUN, KIND)                                                           \
    EXTREME(min_##dtype, type, highest, RUN, KIND##_BEATS, <)                                                \
    EXTREME(max_##dtype, type, lowest, RUN, KIND##_BEATS, >)
ORDERED_TYPES(X)
#undef X

#define MIN_ENTRY(dtype, ...) [dtype] = &min_##dtype,
#define MAX_ENTRY(dtype, ...) [dtype] = &max_##dtype,

const fold_extreme_table TD_KERNELS(fold_extreme_kernels) = {
    .min = {ORDERED_TYPES(MIN_ENTRY)},
    .max = {ORDERED_TYPES(MAX_ENTRY)},
};
