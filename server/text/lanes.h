// Sixteen bytes of text at a time.
#ifndef SERVER_TEXT_LANES_H
#define SERVER_TEXT_LANES_H

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef uint8_t bytes16 __attribute__((vector_size(16)));
typedef int8_t flags16 __attribute__((vector_size(16)));

static inline bytes16 lanes_at(const void *at) {
    bytes16 bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

// One bit for each flag, the first lowest.
static inline uint64_t lanes_bits(flags16 flags) {
#ifdef __SSE2__
    return (uint16_t)_mm_movemask_epi8((__m128i)flags);
#else
    const uint64_t weights = 0x8040201008040201;
    const uint64_t sum = 0x0101010101010101;
    uint64_t halves[2];
    memcpy(halves, &flags, sizeof halves);
    return (halves[0] & weights) * sum >> 56 | (halves[1] & weights) * sum >> 56 << 8;
#endif
}

// The number that sixteen digits make, each from 0 to 9 and the first highest.
static inline uint64_t lanes_number(bytes16 digits) {
    typedef uint16_t pairs8 __attribute__((vector_size(16)));
    pairs8 tens = {0};
    tens += 10 << 8 | 1;
#ifdef __SSE2__
    __asm__("" : "+x"(tens)); // gcc would multiply by a known factor in four steps.
    pairs8 pairs = (pairs8)digits * tens >> 8;
    __m128i fours = _mm_madd_epi16((__m128i)pairs, _mm_set1_epi32(1 << 16 | 100));
    __m128i eights = _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000));
    uint64_t both;
    memcpy(&both, &eights, sizeof both);
    return (both & UINT32_MAX) * 100000000 + (both >> 32);
#else
    typedef uint32_t fours4 __attribute__((vector_size(16)));
    fours4 fours = (fours4)((pairs8)digits * tens >> 8) * (100 << 16 | 1) >> 16;
    return (uint64_t)(fours[0] * 10000 + fours[1]) * 100000000 + (fours[2] * 10000 + fours[3]);
#endif
}

#endif
