#include "ops/kernels/mask.h"

#include "ops/kernels/move.h"

#ifdef TD_AVX2
// All ones in each element that is zero.
TD_INLINE __m256i zeros_at(const char *data, size_t vector, uint64_t significant, size_t width) {
    __m256i bits = _mm256_loadu_si256((const __m256i *)data + vector) &
                   _mm256_set1_epi64x((int64_t)td_pattern_of(&significant, width));
    __m256i zero = _mm256_setzero_si256();
    return width == 1   ? _mm256_cmpeq_epi8(bits, zero)
           : width == 2 ? _mm256_cmpeq_epi16(bits, zero)
           : width == 4 ? _mm256_cmpeq_epi32(bits, zero)
                        : _mm256_cmpeq_epi64(bits, zero);
}

TD_INLINE uint64_t compare_word(const char *data, uint64_t significant, size_t width) {
    uint64_t zeros = 0;
    for (size_t vector = 0; vector < 2 * width; vector += width == 2 ? 2 : 1) {
        __m256i found = zeros_at(data, vector, significant, width);
        if (width == 2) {
            found = _mm256_packs_epi16(found, zeros_at(data, vector + 1, significant, width));
            found = _mm256_permute4x64_epi64(found, 0xD8);
        }
        int bits = width <= 2   ? _mm256_movemask_epi8(found)
                   : width == 4 ? _mm256_movemask_ps(_mm256_castsi256_ps(found))
                                : _mm256_movemask_pd(_mm256_castsi256_pd(found));
        zeros |= (uint64_t)(uint32_t)bits << (vector * 32 / width);
    }
    return ~zeros;
}
#else
// 64-bit elements are folded to 32 bits, since SSE2 cannot compare them.
#define X(width, type)                                                                                       \
    TD_INLINE void flag_##width(const char *data, uint64_t significant, uint8_t *flags) {                    \
        for (size_t i = 0; i < 64; i++) {                                                                    \
            type bits;                                                                                       \
            memcpy(&bits, data + i * (width), sizeof bits);                                                  \
            bits &= (type)significant;                                                                       \
            flags[i] = (width) == 8 ? (uint32_t)(bits | (uint64_t)bits >> 32) != 0 : bits != 0;              \
        }                                                                                                    \
    }
TD_WIDTHS(X)
#undef X
#define FLAG(data, significant, flags, width) flag_##width(data, significant, flags)

TD_INLINE uint64_t compare_word(const char *data, uint64_t significant, size_t width) {
    uint64_t flags[8], word = 0;
    TD_BY_WIDTH(width, FLAG, data, significant, (uint8_t *)flags);
    for (size_t i = 0; i < 8; i++) {
        // The product gathers the low bits of eight bytes in its top byte.
        word |= (flags[i] * 0x0102040810204080U >> 56) << (8 * i);
    }
    return word;
}
#endif

TD_INLINE size_t compare_width(const char *data, size_t count, uint64_t significant, uint64_t *words,
                               size_t width) {
    size_t set = 0;
    for (; count >= 64; count -= 64, data += 64 * width) {
        for (size_t line = 0; line < width; line++) {
            td_will_read(data, TD_PREFETCH_DISTANCE + line * TD_CACHE_LINE);
        }
        *words = compare_word(data, significant, width);
        set += mask_count_bits(*words++);
    }
    if (count > 0) {
        uint64_t padded[64] = {0};
        memcpy(padded, data, count * width);
        *words = compare_word((const char *)padded, significant, width);
        set += mask_count_bits(*words);
    }
    return set;
}

static size_t compare(const void *data, size_t count, size_t width, uint64_t significant, uint64_t *words) {
    return TD_BY_WIDTH(width, compare_width, data, count, significant, words);
}

// For each byte, the number of its set bits, and their positions as eight 16-bit lanes.
#define BELOW(byte, bit) __builtin_popcount((byte) & ((1 << (bit)) - 1))
#define LANE(byte, bit, half)                                                                                \
    ((uint64_t)(((byte) >> (bit)&1) * (bit) * (BELOW(byte, bit) / 4 == (half))) << BELOW(byte, bit) % 4 * 16)
#define HALF(b, h)                                                                                           \
    (LANE(b, 1, h) | LANE(b, 2, h) | LANE(b, 3, h) | LANE(b, 4, h) | LANE(b, 5, h) | LANE(b, 6, h) |         \
     LANE(b, 7, h))
#define LANES(byte)                                                                                          \
    { HALF(byte, 0), HALF(byte, 1) }
#define EACH_4(f, n) f(n), f((n) + 1), f((n) + 2), f((n) + 3)
#define EACH_16(f, n) EACH_4(f, n), EACH_4(f, (n) + 4), EACH_4(f, (n) + 8), EACH_4(f, (n) + 12)
#define EACH_64(f, n) EACH_16(f, n), EACH_16(f, (n) + 16), EACH_16(f, (n) + 32), EACH_16(f, (n) + 48)
#define EACH_BYTE(f) EACH_64(f, 0), EACH_64(f, 64), EACH_64(f, 128), EACH_64(f, 192)

static const mask_two_words byte_positions[256] = {EACH_BYTE(LANES)};
static const uint8_t byte_counts[256] = {EACH_BYTE(__builtin_popcount)};

// No branch depends on the bits: each step writes eight positions, and keeps those that count.
static size_t dense_positions(const uint64_t *words, size_t word_count, uint16_t *positions) {
    const uint8_t *bytes = (const uint8_t *)words;
    mask_two_words base = {0};
    size_t count = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < word_count * 8; i++) {
        uint8_t byte = bytes[i];
        mask_two_words lanes = byte_positions[byte] + base;
        memcpy(positions + count, &lanes, sizeof lanes);
        count += byte_counts[byte];
        base += 0x0008000800080008U;
    }
    return count;
}

// Visits only the words that are not zero, and takes two bits of each without asking whether there are two.
static size_t sparse_positions(const uint64_t *words, size_t word_count, uint16_t *positions) {
    uint64_t occupied = 0;
    for (size_t i = word_count; i-- > 0;) {
        occupied = 2 * occupied + (words[i] != 0);
    }
    size_t count = 0;
    for (; occupied; occupied &= occupied - 1) {
        int at = __builtin_ctzll(occupied);
        uint64_t word = words[at];
        do {
            positions[count++] = (uint16_t)(at * 64 + __builtin_ctzll(word));
            word &= word - 1;
            positions[count] = (uint16_t)(at * 64 + __builtin_ctzll(word | (uint64_t)1 << 63));
            count += word != 0;
            word &= word - 1;
        } while (word);
    }
    return count;
}

static size_t list_positions(const uint64_t *words, size_t word_count, bool sparse, uint16_t *positions) {
    return sparse ? sparse_positions(words, word_count, positions)
                  : dense_positions(words, word_count, positions);
}

const mask_table TD_KERNELS(mask_kernels) = {compare, list_positions};
