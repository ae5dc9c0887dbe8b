#include "ops/kernels/rank.h"

#include "ops/kernels/lanes.h"
#include "ops/kernels/move.h"

// `above` passes over this many keys with one comparison.
#define GROUP 64
// The search across floats keeps its best in registers for this many rows.
#define ROWS_AT_ONCE 8

// Sets each key to an expression of `element`.
#define CONVERT(type, expression)                                                                            \
    for (size_t i = 0; i < run.count; i++) {                                                                 \
        type element;                                                                                        \
        memcpy(&element, data + i * sizeof element, sizeof element);                                         \
        keys[i] = (expression);                                                                              \
    }                                                                                                        \
    break

// A float's bits, without the sign, are in the order of its magnitude, and those above infinity's are NaNs.
#define FLOAT_KEY(no_sign, infinity)                                                                         \
    ((element & (no_sign)) > (infinity) ? nan : (element < 0 ? -(element & (no_sign)) : element) ^ flip)

TD_INLINE void pack(char *packed, rank_run run, size_t width) {
    for (size_t i = 0; i < run.count; i++) {
        memcpy(packed + i * width, run.data + i * run.stride * width, width);
    }
}

// The run's elements side by side: where they are, or else in `packed`.
static const char *contiguous(ranking order, rank_run run, char *packed) {
    size_t width = td_dtype_size(order.dtype);
    if (run.stride != 1) {
        TD_BY_WIDTH(width, pack, packed, run);
        return packed;
    }
    for (size_t at = 0; at < run.count * width; at += TD_CACHE_LINE) {
        td_will_read(run.data, TD_PREFETCH_DISTANCE + at);
    }
    return run.data;
}

TD_WRITTEN_FOR_DTYPES(13);

static void narrow_keys(ranking order, rank_run run, int32_t *restrict keys) {
    char packed[RANK_BLOCK * sizeof *keys];
    const char *data = contiguous(order, run, packed);
    int32_t flip = order.smallest_is_best ? -1 : 0;
    int32_t nan = order.nan_is_best ? INT32_MAX : INT32_MIN;
    switch (order.dtype) {
    case TD_INT8:
        CONVERT(int8_t, element ^ flip);
    case TD_INT16:
        CONVERT(int16_t, element ^ flip);
    case TD_INT32:
        CONVERT(int32_t, element ^ flip);
    case TD_UINT16:
        CONVERT(uint16_t, element ^ flip);
    case TD_UINT32:
        CONVERT(int32_t, element ^ INT32_MIN ^ flip);
    case TD_FLOAT16:
        CONVERT(int16_t, FLOAT_KEY(INT16_MAX, 0x7C00));
    case TD_BFLOAT16:
        CONVERT(int16_t, FLOAT_KEY(INT16_MAX, 0x7F80));
    case TD_FLOAT32:
        CONVERT(int32_t, FLOAT_KEY(INT32_MAX, 0x7F800000));
    default:
        CONVERT(uint8_t, element ^ flip);
    }
}

static void wide_keys(ranking order, rank_run run, int64_t *restrict keys) {
    char packed[RANK_BLOCK * sizeof *keys];
    const char *data = contiguous(order, run, packed);
    int64_t flip = order.smallest_is_best ? -1 : 0;
    int64_t nan = order.nan_is_best ? INT64_MAX : INT64_MIN;
    switch (order.dtype) {
    case TD_INT64:
        CONVERT(int64_t, element ^ flip);
    case TD_UINT64:
        CONVERT(int64_t, element ^ INT64_MIN ^ flip);
    default:
        CONVERT(int64_t, FLOAT_KEY(INT64_MAX, 0x7FF0000000000000));
    }
}

static rank_run block_of(ranking order, rank_run run, size_t first) {
    return (rank_run){run.data + first * run.stride * td_dtype_size(order.dtype), run.stride,
                      TD_MIN(RANK_BLOCK, run.count - first)};
}

#define KEY int32_t
#define NAMED(name) narrow_##name
#include "ops/kernels/rank_loops.h"
#undef KEY
#undef NAMED

#define KEY int64_t
#define NAMED(name) wide_##name
#include "ops/kernels/rank_loops.h"

// Takes `count` rows from number `first` on into account. NaN wins, and else the first of
// equals. The last vector may overlap the one before it, since a row that is seen twice changes nothing.
TD_INLINE void raise_floats(rank_run row, size_t row_stride, size_t first, size_t count, float *best,
                            int32_t *places) {
    for (size_t next = 0; next < row.count; next += TD_LANES(float)) {
        size_t column = TD_MIN(next, row.count - TD_LANES(float));
        TD_VECTOR(float) highest, element;
        TD_VECTOR(int32_t) place, here = (TD_VECTOR(int32_t)){0} + (int32_t)first;
        memcpy(&highest, best + column, sizeof highest);
        memcpy(&place, places + column, sizeof place);
        for (size_t i = 0; i < count; i++, here += 1) {
            memcpy(&element, (const float *)row.data + (first + i) * row_stride + column, sizeof element);
            // NOLINTNEXTLINE(misc-redundant-expression)
            TD_VECTOR(int32_t) stays = (element <= highest) | (highest != highest);
            highest = TD_VECTOR_SELECT(stays, highest, element);
            place = TD_VECTOR_SELECT(stays, place, here);
        }
        memcpy(best + column, &highest, sizeof highest);
        memcpy(places + column, &place, sizeof place);
    }
}

// The best class of each pixel or anchor is the usual search across, and floats compare faster than keys are
// made.
static void narrow_or_float_best_across(ranking order, rank_run row, size_t row_stride, size_t rows,
                                        ranked *out) {
    if (order.dtype != TD_FLOAT32 || row.stride != 1 || row.count < TD_LANES(float) ||
        order.smallest_is_best || order.last_is_best || !order.nan_is_best) {
        narrow_best_across(order, row, row_stride, rows, out);
        return;
    }
    float best[RANK_BLOCK];
    int32_t places[RANK_BLOCK], keys[RANK_BLOCK];
    memcpy(best, row.data, row.count * sizeof *best);
    memset(places, 0, row.count * sizeof *places);
    size_t at = 1;
    for (; at + ROWS_AT_ONCE <= rows; at += ROWS_AT_ONCE) {
        raise_floats(row, row_stride, at, ROWS_AT_ONCE, best, places);
    }
    raise_floats(row, row_stride, at, rows - at, best, places);
    narrow_keys(order, (rank_run){(const char *)best, 1, row.count}, keys);
    for (size_t i = 0; i < row.count; i++) {
        out[i] = (ranked){keys[i], places[i]};
    }
}

const rank_tables TD_KERNELS(rank_kernels) = {
    {narrow_list_keys, narrow_all, narrow_above, narrow_best_along, narrow_or_float_best_across},
    {wide_list_keys, wide_all, wide_above, wide_best_along, wide_best_across},
};
