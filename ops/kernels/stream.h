// Writing results that are larger than the cache. A kernel builds a block in a small array on its stack,
// which stays in L1, and sends it out with stores that do not first read the lines that they replace.
#ifndef OPS_KERNELS_STREAM_H
#define OPS_KERNELS_STREAM_H

#include "ops/kernels/dispatch.h"

#include <string.h>

#ifdef TD_AVX2
#include <immintrin.h>
#define TD_CAN_STREAM true
#else
// Here td_stream_copy is memcpy, so a kernel that can write in place should skip the staging block.
#define TD_CAN_STREAM false
#endif

#define TD_CACHE_LINE 64
// The size of a staging block: `_Alignas(TD_CACHE_LINE) char stage[TD_STAGE_BYTES];`
#define TD_STAGE_BYTES 8192
// A smaller result is better left in the cache for whoever reads it next.
#define TD_STREAM_THRESHOLD ((size_t)8 << 20)

// Whether to stream a result of this size in all.
static inline bool td_stream_pays(size_t result_bytes) {
    return result_bytes >= TD_STREAM_THRESHOLD;
}

// memcpy, at any alignment, with the whole cache lines streamed. The piece must end with td_stream_fence.
static inline void td_stream_copy(void *destination, const void *source, size_t bytes) {
    char *to = destination;
    const char *from = source;
#ifdef TD_AVX2
    size_t head = TD_MIN(-(uintptr_t)to % TD_CACHE_LINE, bytes);
    if (head > 0) {
        memcpy(to, from, head);
    }
    to += head;
    from += head;
    for (bytes -= head; bytes >= TD_CACHE_LINE; bytes -= TD_CACHE_LINE) {
        _mm256_stream_si256((__m256i *)to, _mm256_loadu_si256((const __m256i *)from));
        _mm256_stream_si256((__m256i *)to + 1, _mm256_loadu_si256((const __m256i *)from + 1));
        to += TD_CACHE_LINE;
        from += TD_CACHE_LINE;
    }
#endif
    if (bytes > 0) {
        memcpy(to, from, bytes);
    }
}

// td_stream_copy where `stream` is set, else memcpy.
static inline void td_stream_write(void *destination, const void *source, size_t bytes, bool stream) {
    if (stream) {
        td_stream_copy(destination, source, bytes);
    } else {
        memcpy(destination, source, bytes);
    }
}

// Streaming stores are weakly ordered: without this, another thread may see the piece done before its data.
static inline void td_stream_fence(void) {
#ifdef TD_AVX2
    _mm_sfence();
#endif
}

#endif
