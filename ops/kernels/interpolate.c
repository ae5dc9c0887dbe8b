#include "ops/kernels/interpolate.h"

#include "ops/kernels/select.h"

#include <math.h>

// Calls an inline function with the number of taps and `adds` as constants in the common cases.
#define SPECIALISED(function, ...)                                                                           \
    if (taps->count == 2 && !taps->adds) {                                                                   \
        function(__VA_ARGS__, 2, false);                                                                     \
    } else if (taps->count == INTERPOLATE_TAPS && !taps->adds) {                                             \
        function(__VA_ARGS__, INTERPOLATE_TAPS, false);                                                      \
    } else if (taps->count == INTERPOLATE_TAPS) {                                                            \
        function(__VA_ARGS__, INTERPOLATE_TAPS, true);                                                       \
    } else {                                                                                                 \
        function(__VA_ARGS__, taps->count, taps->adds);                                                      \
    }

typedef float four_floats __attribute__((vector_size(4 * sizeof(float))));
typedef int32_t four_masks __attribute__((vector_size(sizeof(four_floats))));
typedef double two_pairs __attribute__((vector_size(sizeof(four_floats))));

TD_INLINE four_floats pairs_at(const float *row, const size_t *first) {
    double one, other;
    memcpy(&one, row + first[0], sizeof one);
    memcpy(&other, row + first[1], sizeof other);
    return (four_floats)(two_pairs){one, other};
}

// Two neighbouring taps come in one load, where the general loop gathers each. Gives the number of results.
TD_INLINE size_t sum_pairs(float *restrict to, size_t count, const float *row, const size_t *first,
                           const float *weights, size_t pitch) {
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        four_floats low = pairs_at(row, first + i), high = pairs_at(row, first + i + 2), left, right;
        memcpy(&left, weights + i, sizeof left);
        memcpy(&right, weights + pitch + i, sizeof right);
        four_floats sum = left * __builtin_shufflevector(low, high, 0, 2, 4, 6) +
                          right * __builtin_shufflevector(low, high, 1, 3, 5, 7);
        four_masks is_number = sum == sum; // NOLINT(misc-redundant-expression): a NaN differs from itself.
        four_masks settled =
            ((four_masks)sum & is_number) | ((four_masks)(four_floats){NAN, NAN, NAN, NAN} & ~is_number);
        memcpy(to + i, &settled, sizeof settled);
    }
    return i;
}

#define REAL float
#define NAMED(name) name##_float
#include "ops/kernels/interpolate_loops.h"
#undef REAL
#undef NAMED

#define REAL double
#define NAMED(name) name##_double
#include "ops/kernels/interpolate_loops.h" // NOLINT(readability-duplicate-include)

static void along_row_in_pairs(void *to, size_t count, const void *row, const size_t *first, size_t step,
                               const interpolation_taps *taps) {
    bool has_pairs = taps->count == 2 && step == 1 && !taps->adds;
    size_t done = has_pairs ? sum_pairs(to, count, row, first, taps->weights, taps->pitch) : 0;
    interpolation_taps rest = *taps;
    rest.weights = (const float *)taps->weights + done;
    along_row_float((float *)to + done, count - done, row, first + done, step, &rest);
}

const interpolation_table TD_KERNELS(interpolation_kernels) = {{along_row_in_pairs, across_rows_float},
                                                               {along_row_double, across_rows_double}};
