#include "ops/kernels/lookup.h"

#include "ops/kernels/move.h"

// In rows.
#define AHEAD 16

TD_INLINE bool locate_fixed(lookup_tuples tuples, size_t first, size_t count, size_t *restrict slots,
                            size_t length, size_t width) {
    uint64_t outside = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t slot = 0;
        for (size_t axis = 0; axis < length; axis++) {
            size_t at = (first + i) * length + axis;
            int64_t given =
                width == 4 ? ((const int32_t *)tuples.items)[at] : ((const int64_t *)tuples.items)[at];
            uint64_t size = (uint64_t)tuples.sizes[axis];
            uint64_t index = (uint64_t)given + (given < 0 ? size : 0);
            outside |= index | (size - 1 - index);
            slot = slot * size + index;
        }
        slots[i] = slot;
    }
    return outside >> 63 == 0;
}

TD_INLINE bool locate_width(lookup_tuples tuples, size_t first, size_t count, size_t *slots, size_t width) {
    switch (tuples.length) {
    case 1:
        return locate_fixed(tuples, first, count, slots, 1, width);
    case 2:
        return locate_fixed(tuples, first, count, slots, 2, width);
    case 3:
        return locate_fixed(tuples, first, count, slots, 3, width);
    case 4:
        return locate_fixed(tuples, first, count, slots, 4, width);
    default:
        return locate_fixed(tuples, first, count, slots, tuples.length, width);
    }
}

static bool locate(const lookup_tuples *tuples, size_t first, size_t count, size_t *slots) {
    return tuples->width == 4 ? locate_width(*tuples, first, count, slots, 4)
                              : locate_width(*tuples, first, count, slots, 8);
}

TD_INLINE void place_runs(const lookup_walk *walk, size_t first, size_t count, size_t *restrict slots,
                          size_t stride) {
    size_t at[TD_MAX_RANK] = {0};
    size_t base = 0;
    for (int axis = 0; axis < walk->rank; first /= walk->sizes[axis++]) {
        at[axis] = first % walk->sizes[axis];
        base += at[axis] * walk->steps[axis];
    }
    size_t step = walk->steps[0];
    for (size_t run; count > 0; count -= run, slots += run) {
        run = TD_MIN(count, walk->sizes[0] - at[0]);
        for (size_t i = 0; i < run; i++, base += step) {
            slots[i] = slots[i] * stride + base;
        }
        at[0] += run;
        for (int axis = 0; axis + 1 < walk->rank && at[axis] == walk->sizes[axis]; axis++) {
            base += walk->steps[axis + 1] - at[axis] * walk->steps[axis];
            at[axis] = 0;
            at[axis + 1]++;
        }
    }
}

static void place(const lookup_walk *walk, size_t first, size_t count, size_t *slots) {
    if (walk->stride == 1) {
        place_runs(walk, first, count, slots, 1);
    } else {
        place_runs(walk, first, count, slots, walk->stride);
    }
}

TD_INLINE void take_elements(char *to, const char *from, const size_t *slots, size_t count, size_t width) {
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * width, from + slots[i] * width, width);
    }
}

TD_INLINE void take_short_rows(char *to, const char *from, const size_t *slots, size_t count, size_t bytes,
                               size_t unit) {
    for (size_t i = 0; i < count; i++) {
        td_will_read(from, slots[TD_MIN(i + AHEAD, count - 1)] * bytes);
        td_move_run(to + i * bytes, from + slots[i] * bytes, bytes, unit);
    }
}

// What follows a row in memory is of no use, so the prefetches go to a row whose turn is near.
static void take_long_rows(char *to, const char *from, const size_t *slots, size_t count, size_t bytes) {
    size_t ahead = td_piece_count(TD_PREFETCH_DISTANCE, bytes);
    size_t last = bytes - TD_CACHE_LINE;
    for (size_t i = 0; i < count; i++, to += bytes) {
        const char *row = from + slots[i] * bytes;
        const char *next = from + slots[TD_MIN(i + ahead, count - 1)] * bytes;
        for (size_t at = 0; at < last; at += TD_CACHE_LINE) {
            td_will_read(next, at);
            td_will_write(to + at, TD_PREFETCH_DISTANCE);
            td_move_vectors(to + at, row + at, TD_CACHE_LINE);
        }
        td_will_read(next, last);
        td_move_vectors(to + last, row + last, TD_CACHE_LINE);
    }
}

static void take(char *to, const char *from, const size_t *slots, size_t count, size_t row_bytes) {
    if (td_is_width(row_bytes)) {
        TD_BY_WIDTH(row_bytes, take_elements, to, from, slots, count);
    } else if (row_bytes > TD_CACHE_LINE) {
        take_long_rows(to, from, slots, count, row_bytes);
    } else {
        TD_BY_RUN(row_bytes, take_short_rows, to, from, slots, count, row_bytes);
    }
}

const lookup_table TD_KERNELS(lookup_kernels) = {locate, place, take};
