#include "ops/kernels/lookup.h"

#include "ops/kernels/move.h"

// In rows.
#define AHEAD 16
// The elements that are picked between prefetches.
#define PICK_GROUP 8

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

// A position among the indices, and the offset of the element that an index of 0 would pick there.
typedef struct {
    size_t at[TD_MAX_RANK];
    size_t base;
} walk_cursor;

static walk_cursor cursor_at(const lookup_walk *walk, size_t position) {
    walk_cursor cursor = {0};
    for (int axis = 0; axis < walk->rank; position /= walk->sizes[axis++]) {
        cursor.at[axis] = position % walk->sizes[axis];
        cursor.base += cursor.at[axis] * walk->steps[axis];
    }
    return cursor;
}

// Moves on by up to `most` indices, as far as the end of the innermost axis, and gives their number.
TD_INLINE size_t pass_run(const lookup_walk *walk, walk_cursor *cursor, size_t most) {
    size_t run = TD_MIN(most, walk->sizes[0] - cursor->at[0]);
    cursor->at[0] += run;
    cursor->base += run * walk->steps[0];
    for (int axis = 0; axis + 1 < walk->rank && cursor->at[axis] == walk->sizes[axis]; axis++) {
        cursor->base += walk->steps[axis + 1] - walk->sizes[axis] * walk->steps[axis];
        cursor->at[axis] = 0;
        cursor->at[axis + 1]++;
    }
    return run;
}

static void place(const lookup_walk *walk, size_t first, size_t count, size_t *restrict slots) {
    walk_cursor cursor = cursor_at(walk, first);
    for (size_t run; count > 0; count -= run, slots += run) {
        size_t base = cursor.base;
        run = pass_run(walk, &cursor, count);
        for (size_t i = 0; i < run; i++) {
            slots[i] = slots[i] * walk->stride + base + i * walk->steps[0];
        }
    }
}

// Indices along the innermost axis of a walk. The sizes are in elements.
typedef struct {
    const char *indices;
    const char *from;
    char *to;
    size_t size, stride, step;
} pick_run;

TD_INLINE bool pick_one(pick_run run, size_t at, size_t index_width, size_t width) {
    int64_t given =
        index_width == 4 ? ((const int32_t *)run.indices)[at] : ((const int64_t *)run.indices)[at];
    uint64_t index = (uint64_t)given;
    if (__builtin_expect(index >= run.size, 0)) {
        index += run.size;
        if (given >= 0 || index >= run.size) {
            return false;
        }
    }
    memcpy(run.to + at * width, run.from + (index * run.stride + at * run.step) * width, width);
    return true;
}

// Indices that run along a row of x read it in no order, so the hardware cannot foresee the next row.
TD_INLINE bool pick_all(pick_run run, size_t count, size_t index_width, size_t width) {
    size_t at = 0;
    for (; at + PICK_GROUP <= count; at += PICK_GROUP) {
        td_will_read(run.indices + at * index_width, TD_PREFETCH_DISTANCE);
        td_will_write(run.to + at * width, TD_PREFETCH_DISTANCE);
        if (run.stride == 1) {
            td_will_read(run.from, (run.size + at) * width);
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < PICK_GROUP; i++) {
            if (!pick_one(run, at + i, index_width, width)) {
                return false;
            }
        }
    }
    for (; at < count; at++) {
        if (!pick_one(run, at, index_width, width)) {
            return false;
        }
    }
    return true;
}

TD_INLINE bool pick_sized(pick_run run, size_t count, size_t index_width, size_t width) {
    if (run.stride == 1 && run.step == 0) {
        return pick_all((pick_run){run.indices, run.from, run.to, run.size, 1, 0}, count, index_width, width);
    }
    return pick_all(run, count, index_width, width);
}

static bool pick(const lookup_tuples *tuples, const lookup_walk *walk, size_t first, size_t count, char *to,
                 const char *from, size_t width) {
    if (tuples->sizes[0] == 0) {
        return false;
    }
    walk_cursor cursor = cursor_at(walk, first);
    for (size_t at = first, length; at < first + count; at += length) {
        pick_run run = {.indices = (const char *)tuples->items + at * tuples->width,
                        .from = from + cursor.base * width,
                        .to = to + at * width,
                        .size = (size_t)tuples->sizes[0],
                        .stride = walk->stride,
                        .step = walk->steps[0]};
        length = pass_run(walk, &cursor, first + count - at);
        if (!(tuples->width == 4 ? TD_BY_WIDTH(width, pick_sized, run, length, 4)
                                 : TD_BY_WIDTH(width, pick_sized, run, length, 8))) {
            return false;
        }
    }
    return true;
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

const lookup_table TD_KERNELS(lookup_kernels) = {locate, place, pick, take};
