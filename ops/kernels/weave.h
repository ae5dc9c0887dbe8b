// Between 2 to 4 planes and their elements taken in turn: aaaa, bbbb <-> abababab.
#ifndef OPS_KERNELS_WEAVE_H
#define OPS_KERNELS_WEAVE_H

#include "ops/kernels/move.h"

#define TD_MAX_WAYS 4

// SSE2 has no instruction that could weave three ways.
#if defined(__x86_64__) && !defined(__SSSE3__)
#define TD_SHUFFLES_BYTES false
#else
#define TD_SHUFFLES_BYTES true
#endif

typedef uint8_t td_zip_row __attribute__((vector_size(16)));

// The row whose byte `i` is byte `pick(i, ...)` of two rows.
#define TD_PICK_4(pick, i, ...)                                                                              \
    pick(i, __VA_ARGS__), pick((i) + 1, __VA_ARGS__), pick((i) + 2, __VA_ARGS__), pick((i) + 3, __VA_ARGS__)
#define TD_PICK_16(pick, ...)                                                                                \
    TD_PICK_4(pick, 0, __VA_ARGS__), TD_PICK_4(pick, 4, __VA_ARGS__), TD_PICK_4(pick, 8, __VA_ARGS__),       \
        TD_PICK_4(pick, 12, __VA_ARGS__)
#ifdef __clang__
#define TD_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, TD_PICK_16(__VA_ARGS__))
#else
#define TD_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (td_zip_row){TD_PICK_16(__VA_ARGS__)})
#endif

// Byte `i` of the elements of two rows taken in turn, from byte `start` of each.
#define TD_ZIP_BYTE(i, w, start) ((start) + (i) / (2 * (w)) * (w) + (i) % (w) + (i) / (w) % 2 * 16)
#define TD_ZIP(a, b, start, width) TD_SHUFFLE(a, b, TD_ZIP_BYTE, width, start)

// Byte `i` of the even or the odd elements of two rows, which undoes TD_ZIP.
#define TD_UNZIP_BYTE(i, w, odd) (((i) / (w)*2 + (odd)) * (w) + (i) % (w))
#define TD_UNZIP(a, b, odd, width) TD_SHUFFLE(a, b, TD_UNZIP_BYTE, width, odd)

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

TD_INLINE void td_weave_prefetch(char *to, const char *from, size_t at, size_t step, td_weave how) {
    for (size_t line = 0; line < how.ways * step; line += TD_CACHE_LINE) {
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

// Moves 32 bytes of each of three planes. Zipping the halves of n elements sends element i to 2i mod (n - 1),
// so log2(n / 3) rounds send element 3j + k to j + kn / 3, and as many rounds of unzipping bring it back.
TD_INLINE void td_weave_by_zips(char *to, const char *from, size_t at, td_weave how) {
    bool weaving = how.kind == TD_WEAVE;
    td_zip_row rows[6], next[6];
    ptrdiff_t planar[6], woven[6];
    for (size_t i = 0; i < 6; i++) {
        planar[i] = (ptrdiff_t)(i / 2) * how.plane_step + (ptrdiff_t)(at + i % 2 * sizeof *rows);
        woven[i] = (ptrdiff_t)(3 * at + i * sizeof *rows);
        memcpy(&rows[i], from + (weaving ? planar[i] : woven[i]), sizeof *rows);
    }
    int rounds = __builtin_ctzll(32 / how.width);
#pragma GCC unroll 5
    for (int round = 0; round < rounds; round++) {
        for (size_t i = 0; i < 3; i++) {
            if (weaving) {
                next[i] = TD_BY_WIDTH(how.width, TD_UNZIP, rows[2 * i], rows[2 * i + 1], 0);
                next[i + 3] = TD_BY_WIDTH(how.width, TD_UNZIP, rows[2 * i], rows[2 * i + 1], 1);
            } else {
                next[2 * i] = TD_BY_WIDTH(how.width, TD_ZIP, rows[i], rows[i + 3], 0);
                next[2 * i + 1] = TD_BY_WIDTH(how.width, TD_ZIP, rows[i], rows[i + 3], 8);
            }
        }
        for (size_t i = 0; i < 6; i++) {
            rows[i] = next[i];
        }
    }
    for (size_t i = 0; i < 6; i++) {
        memcpy(to + (weaving ? woven[i] : planar[i]), &rows[i], sizeof *rows);
    }
}

// SSE2 zips any width in one instruction, but unzips only bytes cheaply.
TD_INLINE bool td_weaves_by_zips(td_weave how) {
    return !TD_SHUFFLES_BYTES && how.ways == 3 && how.kind != TD_SPREAD &&
           how.width <= (how.kind == TD_UNWEAVE ? 2 : 1);
}

TD_INLINE void td_weave_step(char *to, const char *from, size_t at, size_t step, td_weave how) {
    if (step == 32 && td_weaves_by_zips(how)) {
        td_weave_by_zips(to, from, at, how);
    } else {
        td_weave_part(to, from, at, step, how);
    }
}

// Whole lines of the planes come first, so that each is prefetched once. The last step overlaps the one
// before it, which costs less than a scalar tail.
TD_INLINE void td_weave_steps(char *to, const char *from, size_t bytes, size_t step, td_weave how) {
    size_t next = 0;
    for (; step >= TD_VECTOR_BYTES && next + TD_CACHE_LINE <= bytes; next += TD_CACHE_LINE) {
        td_weave_prefetch(to, from, next, TD_CACHE_LINE, how);
        for (size_t at = 0; at < TD_CACHE_LINE; at += step) {
            td_weave_step(to, from, next + at, step, how);
        }
    }
    for (; next < bytes; next += step) {
        size_t at = TD_MIN(next, bytes - step);
        td_weave_prefetch(to, from, at, step, how);
        td_weave_step(to, from, at, step, how);
    }
}

// Moves `count` elements of each plane.
TD_INLINE void td_weave_run(char *to, const char *from, size_t count, td_weave how) {
    size_t bytes = count * how.width;
    if ((TD_VECTOR_BYTES == 32 || td_weaves_by_zips(how)) && bytes >= 32) {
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
