// Between 2 to 4 planes and their elements taken in turn: aaaa, bbbb <-> abababab.
#ifndef OPS_KERNELS_WEAVE_H
#define OPS_KERNELS_WEAVE_H

#include "ops/kernels/move.h"

#define TD_MAX_WAYS 4

typedef enum {
    // Planes to woven.
    TD_WEAVE,
    // Woven to planes.
    TD_UNWEAVE,
    // One plane to woven, with a constant in place of the other planes.
    TD_SPREAD,
} td_weave_kind;

// All but `plane_step` and `pattern` should be constants.
typedef struct {
    td_weave_kind kind;
    size_t width;
    size_t ways;
    // The bytes from one plane to the next.
    ptrdiff_t plane_step;
    // What TD_SPREAD puts between the elements.
    uint64_t pattern;
} td_weave;

// Moves bytes [at, at + bytes) of each plane.
TD_INLINE void td_weave_part(char *restrict to, const char *restrict from, size_t at, size_t bytes,
                             td_weave how) {
    uint64_t pattern = how.pattern;
    to += how.kind == TD_UNWEAVE ? at : at * how.ways;
    from += how.kind == TD_UNWEAVE ? at * how.ways : at;
    size_t count = bytes / how.width;
    TD_VECTOR_LOOP
    for (size_t i = 0; i < count; i++) {
        for (size_t way = 0; way < how.ways; way++) {
            ptrdiff_t planar = (ptrdiff_t)way * how.plane_step + (ptrdiff_t)(i * how.width);
            size_t woven = (i * how.ways + way) * how.width;
            if (how.kind == TD_UNWEAVE) {
                memcpy(to + planar, from + woven, how.width);
            } else if (how.kind == TD_WEAVE || way == 0) {
                memcpy(to + woven, from + planar, how.width);
            } else {
                memcpy(to + woven, &pattern, how.width);
            }
        }
    }
}

TD_INLINE void td_weave_prefetch(char *to, const char *from, size_t at, td_weave how) {
    for (size_t line = 0; line < how.ways * TD_VECTOR_BYTES; line += TD_CACHE_LINE) {
        if (how.kind == TD_UNWEAVE) {
            td_will_read(from + at * how.ways, TD_PREFETCH_DISTANCE + line);
        } else {
            td_will_write(to + at * how.ways, TD_PREFETCH_DISTANCE + line);
        }
    }
    for (size_t way = 0; way < (how.kind == TD_SPREAD ? 1 : how.ways); way++) {
        if (how.kind == TD_UNWEAVE) {
            td_will_write(to + (ptrdiff_t)way * how.plane_step + at, TD_PREFETCH_DISTANCE / 4);
        } else {
            td_will_read(from + (ptrdiff_t)way * how.plane_step + at, TD_PREFETCH_DISTANCE / 2);
        }
    }
}

// The last step overlaps the one before it, which costs less than a scalar tail.
TD_INLINE void td_weave_steps(char *to, const char *from, size_t bytes, size_t step, td_weave how) {
    for (size_t next = 0; next < bytes; next += step) {
        size_t at = TD_MIN(next, bytes - step);
        td_weave_prefetch(to, from, at, how);
        td_weave_part(to, from, at, step, how);
    }
}

// Moves `count` elements of each plane.
TD_INLINE void td_weave_run(char *to, const char *from, size_t count, td_weave how) {
    size_t bytes = count * how.width;
    if (TD_VECTOR_BYTES == 32 && bytes >= 32) {
        td_weave_steps(to, from, bytes, 32, how);
    } else if (bytes >= 16) {
        td_weave_steps(to, from, bytes, 16, how);
    } else if (bytes >= 8) {
        td_weave_steps(to, from, bytes, 8, how);
    } else {
        for (size_t at = 0; at < bytes; at += how.width) {
            td_weave_part(to, from, at, how.width, how);
        }
    }
}

#endif
