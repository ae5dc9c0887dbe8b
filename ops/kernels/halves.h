// Runs of float16 or bfloat16 to float32 and back, with the same bits as tensord/half.h.
#ifndef OPS_KERNELS_HALVES_H
#define OPS_KERNELS_HALVES_H

#include "tensord/dtype.h"
#include "tensord/half.h"

#ifdef TD_AVX2
#include <immintrin.h>
#endif

static inline void td_widen_float16(float *restrict to, const uint16_t *restrict from, size_t count) {
    size_t done = 0;
#ifdef TD_AVX2
    for (; done + 8 <= count; done += 8) {
        __m128i halves = _mm_loadu_si128((const __m128i *)(from + done));
        // The instruction makes a signalling NaN quiet, which is undone.
        __m256i own = _mm256_slli_epi32(_mm256_cvtepu16_epi32(halves), 13);
        __m256 wide = _mm256_cvtph_ps(halves);
        __m256 quiet =
            _mm256_and_ps(_mm256_cmp_ps(wide, wide, _CMP_UNORD_Q), _mm256_set1_ps(td_bits_float(1U << 22)));
        _mm256_storeu_ps(to + done, _mm256_xor_ps(wide, _mm256_andnot_ps(_mm256_castsi256_ps(own), quiet)));
    }
#endif
    for (size_t i = done; i < count; i++) {
        to[i] = td_float16_to_float(from[i]);
    }
}

static inline void td_narrow_float16(uint16_t *restrict to, const float *restrict from, size_t count) {
    size_t done = 0;
#ifdef TD_AVX2
    for (; done + 8 <= count; done += 8) {
        __m128i halves = _mm256_cvtps_ph(_mm256_loadu_ps(from + done), _MM_FROUND_TO_NEAREST_INT);
        _mm_storeu_si128((__m128i *)(to + done), halves);
    }
#endif
    for (size_t i = done; i < count; i++) {
        to[i] = td_float_to_float16(from[i]);
    }
}

static inline void td_widen_bfloat16(float *restrict to, const uint16_t *restrict from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        to[i] = td_bfloat16_to_float(from[i]);
    }
}

static inline void td_narrow_bfloat16(uint16_t *restrict to, const float *restrict from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        to[i] = td_float_to_bfloat16(from[i]);
    }
}

// Here and below, `dtype` is TD_FLOAT16 or TD_BFLOAT16.
static inline void td_widen_halves(td_dtype dtype, float *to, const uint16_t *from, size_t count) {
    if (dtype == TD_FLOAT16) {
        td_widen_float16(to, from, count);
    } else {
        td_widen_bfloat16(to, from, count);
    }
}

static inline void td_narrow_halves(td_dtype dtype, uint16_t *to, const float *from, size_t count) {
    if (dtype == TD_FLOAT16) {
        td_narrow_float16(to, from, count);
    } else {
        td_narrow_bfloat16(to, from, count);
    }
}

#endif
