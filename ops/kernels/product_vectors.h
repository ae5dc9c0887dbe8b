// What the product's loops need from an instruction set: the size of a tile, a fused multiply-add, and a load
// that transposes.
#ifndef OPS_KERNELS_PRODUCT_VECTORS_H
#define OPS_KERNELS_PRODUCT_VECTORS_H

#include "ops/kernels/dispatch.h"

#include <string.h>

// A tile is two vectors wide, and as high as the registers allow. A test may ask for another build's shape,
// which then runs on the compiler's generic vectors.
#ifndef VECTOR_BYTES
#if defined(TD_AVX512)
#include <immintrin.h>
#define VECTOR_BYTES 64
#define TILE_ROWS 12
#define FUSED_FLOATS _mm512_fmadd_ps
#define FUSED_DOUBLES _mm512_fmadd_pd
#elif defined(TD_AVX2)
#include <immintrin.h>
#define VECTOR_BYTES 32
#define TILE_ROWS 6
#define FUSED_FLOATS _mm256_fmadd_ps
#define FUSED_DOUBLES _mm256_fmadd_pd
#elif defined(__aarch64__)
#include <arm_neon.h>
#define VECTOR_BYTES 16
#define TILE_ROWS 8
#define FUSED_FLOATS(a, b, sum) vfmaq_f32(sum, a, b)
#define FUSED_DOUBLES(a, b, sum) vfmaq_f64(sum, a, b)
#else
#define VECTOR_BYTES 16
#define TILE_ROWS 6
#endif
#endif

// Shuffles are cheap within each 16 bytes of a vector, which is called a cell here.
#define CELL_BYTES 16
#define WORDS (VECTOR_BYTES / 4)
typedef float words __attribute__((vector_size(VECTOR_BYTES)));

#if VECTOR_BYTES == 64
#define EACH_CELL(pick) pick(0), pick(4), pick(8), pick(12)
#elif VECTOR_BYTES == 32
#define EACH_CELL(pick) pick(0), pick(4)
#else
#define EACH_CELL(pick) pick(0)
#endif
#define LOW_WORDS(at) (at), (at) + WORDS, (at) + 1, (at) + 1 + WORDS
#define HIGH_WORDS(at) LOW_WORDS((at) + 2)
#define LOW_PAIRS(at) (at), (at) + 1, (at) + WORDS, (at) + 1 + WORDS
#define HIGH_PAIRS(at) LOW_PAIRS((at) + 2)
#define INTERLEAVE(pick, a, b) __builtin_shufflevector(a, b, EACH_CELL(pick))

// A vector whose cells stand `step` bytes apart in memory.
TD_INLINE void load_cells(words *to, const char *from, size_t step) {
#if VECTOR_BYTES == 64 && defined(FUSED_FLOATS)
    __m256 low = _mm256_loadu2_m128((const float *)(from + step), (const float *)from);
    __m256 high = _mm256_loadu2_m128((const float *)(from + 3 * step), (const float *)(from + 2 * step));
    *to = _mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
#elif VECTOR_BYTES == 32 && defined(FUSED_FLOATS)
    *to = _mm256_loadu2_m128((const float *)(from + step), (const float *)from);
#else
    for (size_t cell = 0; cell < VECTOR_BYTES / CELL_BYTES; cell++) {
        memcpy((char *)to + cell * CELL_BYTES, from + cell * step, CELL_BYTES);
    }
#endif
}

// Reads a cell from each of a vector's worth of lines, `step` bytes apart. Then `to[i]` has element i of
// every line. Elements have a `width` of 4 or 8 bytes.
TD_INLINE void load_transposed(words *to, const void *from, size_t step, size_t width) {
    size_t count = CELL_BYTES / width;
    words lines[4];
    for (size_t i = 0; i < count; i++) {
        load_cells(&lines[i], (const char *)from + i * step, count * step);
    }
    if (width == 8) {
        to[0] = INTERLEAVE(LOW_PAIRS, lines[0], lines[1]);
        to[1] = INTERLEAVE(HIGH_PAIRS, lines[0], lines[1]);
        return;
    }
    words low[] = {INTERLEAVE(LOW_WORDS, lines[0], lines[1]), INTERLEAVE(LOW_WORDS, lines[2], lines[3])};
    words high[] = {INTERLEAVE(HIGH_WORDS, lines[0], lines[1]), INTERLEAVE(HIGH_WORDS, lines[2], lines[3])};
    to[0] = INTERLEAVE(LOW_PAIRS, low[0], low[1]);
    to[1] = INTERLEAVE(HIGH_PAIRS, low[0], low[1]);
    to[2] = INTERLEAVE(LOW_PAIRS, high[0], high[1]);
    to[3] = INTERLEAVE(HIGH_PAIRS, high[0], high[1]);
}

#endif
