// Moving elements by their width alone, whatever their dtype and alignment.
#ifndef OPS_KERNELS_MOVE_H
#define OPS_KERNELS_MOVE_H

#include "ops/kernels/dispatch.h"

#include <string.h>

#define TD_CACHE_LINE 64

#ifdef TD_AVX2
#include <immintrin.h>
#define TD_VECTOR_BYTES 32
#else
#define TD_VECTOR_BYTES 16
#endif

// X(width, unsigned type)
#define TD_WIDTHS(X) X(1, uint8_t) X(2, uint16_t) X(4, uint32_t) X(8, uint64_t)

// Whether a run of this many bytes can move as one element, which is faster.
static inline bool td_is_width(size_t bytes) {
    return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
}

// Calls `function(arguments..., width)` with the width as a constant.
#define TD_BY_WIDTH(width, function, ...)                                                                    \
    ((width) == 1   ? function(__VA_ARGS__, 1)                                                               \
     : (width) == 2 ? function(__VA_ARGS__, 2)                                                               \
     : (width) == 4 ? function(__VA_ARGS__, 4)                                                               \
                    : function(__VA_ARGS__, 8))

// Keeps a short loop of independent steps from being unrolled before the vectoriser sees it.
#ifdef __clang__
#define TD_VECTOR_LOOP _Pragma("clang loop unroll(disable)")
#else
#define TD_VECTOR_LOOP _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif

// Hardware prefetchers stop at every 4 KiB page and run too close behind to hide the latency of memory.
// For results, plain stores after a prefetch measure up to 1.7 times as fast as streaming stores.
#define TD_PREFETCH_DISTANCE 2048

// Both take any address, mapped or not.
TD_INLINE void td_will_read(const void *near, size_t ahead) {
    __builtin_prefetch((const void *)((uintptr_t)near + ahead), 0); // NOLINT(performance-no-int-to-ptr)
}

TD_INLINE void td_will_write(const void *near, size_t ahead) {
#ifdef TD_AVX2
    // The builtin asks only to read. A reused buffer is often in the cache of the core that sent it, and the
    // store would then wait a second time, for ownership. Every AVX2 processor accepts the instruction.
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __asm__("prefetchw %0" : : "m"(*(const char *)((uintptr_t)near + ahead)));
#else
    __builtin_prefetch((const void *)((uintptr_t)near + ahead), 1); // NOLINT(performance-no-int-to-ptr)
#endif
}

// The element, repeated over 8 bytes.
TD_INLINE uint64_t td_pattern_of(const void *element, size_t width) {
    uint64_t bits = 0;
    memcpy(&bits, element, width);
    return bits * (UINT64_MAX / (UINT64_MAX >> (64 - 8 * width)));
}

typedef uint64_t td_vector __attribute__((vector_size(TD_VECTOR_BYTES)));

TD_INLINE void td_move_vectors(char *to, const char *from, size_t bytes) {
    for (size_t at = 0; at < bytes; at += sizeof(td_vector)) {
        td_vector vector;
        memcpy(&vector, from + at, sizeof vector);
        memcpy(to + at, &vector, sizeof vector);
    }
}

// Calls `function(arguments..., unit)` with the constant that td_move_run needs for runs of this many bytes.
// A loop over short runs then has no branch on their length.
#define TD_BY_RUN(bytes, function, ...)                                                                      \
    ((bytes) > TD_CACHE_LINE ? function(__VA_ARGS__, TD_CACHE_LINE)                                          \
     : (bytes) >= 32         ? function(__VA_ARGS__, 32)                                                     \
     : (bytes) >= 16         ? function(__VA_ARGS__, 16)                                                     \
     : (bytes) >= 8          ? function(__VA_ARGS__, 8)                                                      \
     : (bytes) >= 4          ? function(__VA_ARGS__, 4)                                                      \
     : (bytes) >= 2          ? function(__VA_ARGS__, 2)                                                      \
                             : function(__VA_ARGS__, 1))

// memcpy of at least one byte, in moves of `unit` bytes, the last of which may overlap the one before.
TD_INLINE void td_move_run(char *to, const char *from, size_t bytes, size_t unit) {
    // Only a run of one byte has the unit 1, so its place needs no subtraction that could wrap.
    size_t last = unit == 1 ? 0 : bytes - unit;
    if (unit < TD_CACHE_LINE) {
        memcpy(to, from, unit);
        memcpy(to + last, from + last, unit);
        return;
    }
    for (size_t at = 0; at < last; at += unit) {
        td_will_read(from + at, TD_PREFETCH_DISTANCE);
        td_will_write(to + at, TD_PREFETCH_DISTANCE);
        td_move_vectors(to + at, from + at, unit);
    }
    td_move_vectors(to + last, from + last, unit);
}

// Fills a whole number of elements, at least one, with their td_pattern_of.
TD_INLINE void td_fill_run(char *to, uint64_t pattern, size_t bytes) {
    td_vector line[TD_CACHE_LINE / sizeof(td_vector)];
    for (size_t i = 0; i < TD_COUNT(line); i++) {
        line[i] = (td_vector){0} + pattern;
    }
    if (bytes <= TD_CACHE_LINE) {
        TD_BY_RUN(bytes, td_move_run, to, (const char *)line, bytes);
        return;
    }
    size_t last = bytes - TD_CACHE_LINE;
    for (size_t at = 0; at < last; at += TD_CACHE_LINE) {
        td_will_write(to + at, TD_PREFETCH_DISTANCE);
        td_move_vectors(to + at, (const char *)line, TD_CACHE_LINE);
    }
    td_move_vectors(to + last, (const char *)line, TD_CACHE_LINE);
}

#endif
