#include "ops/kernels/scan.h"

#include "ops/kernels/fold_totals.h"
#include "ops/kernels/move.h"

typedef float four_floats __attribute__((vector_size(16)));
typedef int32_t four_masks __attribute__((vector_size(16)));
typedef double two_doubles __attribute__((vector_size(16)));
typedef double four_doubles __attribute__((vector_size(32)));

TD_INLINE four_floats in_order(four_floats x, bool reverse) {
    return reverse ? __builtin_shufflevector(x, x, 3, 2, 1, 0) : x;
}

// Four elements are summed among themselves first, so that only one addition waits for the four before them.
// Sums of elements that are not negative still never descend. Both halves of `carried` are the same.
TD_INLINE four_floats scan_four(four_floats x, two_doubles *carried, bool exclusive) {
    four_doubles wide = __builtin_convertvector(x, four_doubles);
    two_doubles zero = {0}, before = *carried;
    two_doubles low = __builtin_shufflevector(wide, wide, 0, 1),
                high = __builtin_shufflevector(wide, wide, 2, 3);
    low += __builtin_shufflevector(zero, low, 0, 2);
    high += __builtin_shufflevector(zero, high, 0, 2);
    high += __builtin_shufflevector(low, low, 1, 1);
    *carried += __builtin_shufflevector(high, high, 1, 1);
    low += before;
    high += before;
    if (exclusive) {
        high = __builtin_shufflevector(low, high, 1, 2);
        low = __builtin_shufflevector(before, low, 0, 2);
    }
    four_floats sums = __builtin_convertvector(__builtin_shufflevector(low, high, 0, 1, 2, 3), four_floats);
    four_masks is_number = sums == sums; // NOLINT(misc-redundant-expression): it is false for NaN.
    return (four_floats)(((four_masks)sums & is_number) | ((int32_t)td_float_bits(NAN) & ~is_number));
}

// Scans as much of a run as fills vectors, from the end that comes first, and returns how much that is.
TD_INLINE size_t scan_in_fours(float *y, const float *x, size_t length, double *total, scan_order order) {
    const size_t ahead = order.reverse ? -(size_t)TD_PREFETCH_DISTANCE : TD_PREFETCH_DISTANCE;
    two_doubles carried = {*total, *total};
    size_t done = 0;
    for (; done + 4 <= length; done += 4) {
        size_t at = order.reverse ? length - 4 - done : done;
        four_floats four;
        td_will_read(x + at, ahead);
        td_will_write(y + at, ahead);
        memcpy(&four, x + at, sizeof four);
        four = in_order(scan_four(in_order(four, order.reverse), &carried, order.exclusive), order.reverse);
        memcpy(y + at, &four, sizeof four);
    }
    *total = carried[0];
    return done;
}

// One addition of integers takes no longer than its element takes to load, so their runs gain nothing.
#define NO_HEAD_START(...) 0

#define ADD(total, element) ((total) + (element))
#define ADD_WRAPPING(total, element) ((total) + (uint64_t)(element))

#define AS_IT_IS(total) (total)
#define AS_FLOAT32(total) td_one_nan_float((float)(total))
#define AS_FLOAT64(total) td_one_nan_double(close_pair(total))

#define ALWAYS_FITS(sum, total) true
#define FITS_64(sum, total) ((uint64_t)(sum) == (total))
#define FITS_128(sum, total) ((sum) == (total))

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define SCAN(name, element, total, result, take, close, fits, head_start)                                    \
    TD_INLINE size_t name##_step(result *y, const element *x, size_t at, total *carried, bool exclusive) {   \
        total before = *carried, after = take(before, x[at]);                                                \
        total shown = exclusive ? before : after;                                                            \
        result sum = (result)close(shown);                                                                   \
        *carried = after;                                                                                    \
        y[at] = sum;                                                                                         \
        return fits(sum, shown) ? SIZE_MAX : at;                                                             \
    }                                                                                                        \
    TD_INLINE size_t name##_along(result *y, const element *x, size_t first, size_t length, total carried,   \
                                  scan_order order) {                                                        \
        size_t misfit = SIZE_MAX;                                                                            \
        for (size_t i = head_start(y + first, x + first, length, &carried, order); i < length; i++) {        \
            size_t at = first + (order.reverse ? length - 1 - i : i);                                        \
            misfit = earlier(misfit, name##_step(y, x, at, &carried, order.exclusive));                      \
        }                                                                                                    \
        return misfit;                                                                                       \
    }                                                                                                        \
    TD_INLINE size_t name##_across(result *y, const element *x, size_t first, td_tile tile,                  \
                                   total *restrict carried, scan_order order) {                              \
        size_t misfit = SIZE_MAX;                                                                            \
        for (size_t row = 0; row < tile.rows; row++) {                                                       \
            size_t start = first + (order.reverse ? tile.rows - 1 - row : row) * tile.stride;                \
            TD_VECTOR_LOOP                                                                                   \
            for (size_t i = 0; i < tile.columns; i++) {                                                      \
                misfit = earlier(misfit, name##_step(y, x, start + i, &carried[i], order.exclusive));        \
            }                                                                                                \
        }                                                                                                    \
        return misfit;                                                                                       \
    }                                                                                                        \
    static size_t name(void *to, const void *from, const td_tile *tile, void *carried, scan_order order) {   \
        size_t misfit = SIZE_MAX;                                                                            \
        for (size_t block = 0; block < tile->blocks; block++) {                                              \
            size_t first = block * tile->rows * tile->stride;                                                \
            total *totals = (total *)carried + block * tile->columns;                                        \
            misfit = earlier(misfit, tile->stride == 1                                                       \
                                         ? name##_along(to, from, first, tile->rows, *totals, order)         \
                                         : name##_across(to, from, first, *tile, totals, order));            \
        }                                                                                                    \
        return misfit;                                                                                       \
    }
// NOLINTEND(bugprone-macro-parentheses)

TD_INLINE size_t earlier(size_t a, size_t b) {
    return TD_MIN(a, b);
}

#define NARROW_SCAN(name, element)                                                                           \
    SCAN(name, element, uint64_t, int64_t, ADD_WRAPPING, AS_IT_IS, ALWAYS_FITS, NO_HEAD_START)

NARROW_SCAN(scan_int8, int8_t)
NARROW_SCAN(scan_int16, int16_t)
NARROW_SCAN(scan_uint8, uint8_t)
NARROW_SCAN(scan_uint16, uint16_t)
SCAN(scan_int32, int32_t, uint64_t, int32_t, ADD_WRAPPING, AS_IT_IS, FITS_64, NO_HEAD_START)
SCAN(scan_uint32, uint32_t, uint64_t, uint32_t, ADD_WRAPPING, AS_IT_IS, FITS_64, NO_HEAD_START)
SCAN(scan_int64, int64_t, __int128, int64_t, ADD, AS_IT_IS, FITS_128, NO_HEAD_START)
SCAN(scan_uint64, uint64_t, __int128, uint64_t, ADD, AS_IT_IS, FITS_128, NO_HEAD_START)
SCAN(scan_float32, float, double, float, ADD, AS_FLOAT32, ALWAYS_FITS, scan_in_fours)
SCAN(scan_float64, double, fold_pair, double, add_to_pair, AS_FLOAT64, ALWAYS_FITS, NO_HEAD_START)

TD_WRITTEN_FOR_DTYPES(13);

const scan_table TD_KERNELS(scan_kernels) = {{
    [TD_BOOL] = scan_uint8,
    [TD_INT8] = scan_int8,
    [TD_INT16] = scan_int16,
    [TD_INT32] = scan_int32,
    [TD_INT64] = scan_int64,
    [TD_UINT8] = scan_uint8,
    [TD_UINT16] = scan_uint16,
    [TD_UINT32] = scan_uint32,
    [TD_UINT64] = scan_uint64,
    [TD_FLOAT32] = scan_float32,
    [TD_FLOAT64] = scan_float64,
}};
