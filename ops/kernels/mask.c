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

TD_INLINE size_t count_bits(uint64_t word) {
#if defined(__x86_64__) && !defined(__POPCNT__)
    // Here the builtin is a call into libgcc.
    word -= word >> 1 & 0x5555555555555555U;
    word = (word & 0x3333333333333333U) + (word >> 2 & 0x3333333333333333U);
    return ((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0FU) * 0x0101010101010101U >> 56;
#else
    return (size_t)__builtin_popcountll(word);
#endif
}

TD_INLINE size_t compare_width(const char *data, size_t count, uint64_t significant, uint64_t *words,
                               size_t width) {
    size_t set = 0;
    for (; count >= 64; count -= 64, data += 64 * width) {
        for (size_t line = 0; line < width; line++) {
            td_will_read(data, TD_PREFETCH_DISTANCE + line * TD_CACHE_LINE);
        }
        *words = compare_word(data, significant, width);
        set += count_bits(*words++);
    }
    if (count > 0) {
        uint64_t padded[64] = {0};
        memcpy(padded, data, count * width);
        *words = compare_word((const char *)padded, significant, width);
        set += count_bits(*words);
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

typedef uint64_t two_words __attribute__((vector_size(16)));
static const two_words byte_positions[256] = {EACH_BYTE(LANES)};
static const uint8_t byte_counts[256] = {EACH_BYTE(__builtin_popcount)};

// No branch depends on the bits: each step writes eight positions, and keeps those that count.
static size_t dense_positions(const uint64_t *words, size_t word_count, uint16_t *positions) {
    const uint8_t *bytes = (const uint8_t *)words;
    two_words base = {0};
    size_t count = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < word_count * 8; i++) {
        uint8_t byte = bytes[i];
        two_words lanes = byte_positions[byte] + base;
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

typedef struct {
    const uint16_t *positions;
    size_t count;
    // The offset of position 0.
    size_t first;
} batch;

static void unravel_batch(const mask_decoder *decoder, batch found, char *rows) {
    uint64_t offsets[256];
    for (size_t done = 0; done < found.count; done += TD_COUNT(offsets)) {
        size_t count = TD_MIN(TD_COUNT(offsets), found.count - done);
        for (size_t i = 0; i < count; i++) {
            offsets[i] = found.first + found.positions[done + i];
        }
        char *to = rows + done * (size_t)decoder->unravel.rank * decoder->width;
        if (decoder->width == sizeof(int32_t)) {
            td_unravel_offsets(&decoder->unravel, offsets, count, sizeof(int32_t), to);
        } else {
            td_unravel_offsets(&decoder->unravel, offsets, count, sizeof(int64_t), to);
        }
    }
}

typedef struct {
    size_t begin, end;
    _Alignas(64) uint64_t corner[MASK_MAX_ENTRY_BYTES / 8];
} segment;

// The longest segment that starts with the slice that holds the offset.
static void enter_segment(const mask_decoder *decoder, size_t offset, segment *current) {
    const td_divisor *axes = decoder->unravel.axes;
    size_t slices = td_divide(offset, &decoder->slice);
    size_t index = slices - td_divide(slices, &axes[decoder->cut]) * axes[decoder->cut].value;
    current->begin = slices * decoder->slice.value;
    current->end =
        current->begin + TD_MIN(decoder->span, axes[decoder->cut].value - index) * decoder->slice.value;
    int32_t narrow[MASK_MAX_ENTRY_BYTES / 4] = {0};
    if (decoder->width == sizeof(int32_t)) {
        td_unravel_one(axes, decoder->cut + 1, slices, sizeof(int32_t), narrow);
        memcpy(current->corner, narrow, sizeof narrow);
    } else {
        td_unravel_one(axes, decoder->cut + 1, slices, sizeof(int64_t), current->corner);
    }
}

// Two int32 coordinates are added as one 64-bit lane, since neither sum can carry.
TD_INLINE void add_entry(char *row, const uint64_t *corner, const char *entry, size_t entry_bytes) {
#define ADD_AS(type)                                                                                         \
    for (size_t at = 0; at < entry_bytes; at += sizeof(type)) {                                              \
        type a, b;                                                                                           \
        memcpy(&a, (const char *)corner + at, sizeof a);                                                     \
        memcpy(&b, entry + at, sizeof b);                                                                    \
        a += b;                                                                                              \
        memcpy(row + at, &a, sizeof a);                                                                      \
    }
    if (entry_bytes == sizeof(uint64_t)) {
        ADD_AS(uint64_t)
    } else if (entry_bytes == sizeof(two_words)) {
        ADD_AS(two_words)
    } else {
        ADD_AS(td_vector)
    }
#undef ADD_AS
}

// Each row's padding spills over the next row, which must exist and be written later.
TD_INLINE void add_batch(const mask_decoder *decoder, batch found, char *rows, size_t entry_bytes) {
    size_t row_bytes = (size_t)decoder->unravel.rank * decoder->width;
    segment current = {0};
    for (size_t i = 0; i < found.count;) {
        enter_segment(decoder, found.first + found.positions[i], &current);
        segment held = current;
        const char *table = (const char *)decoder->table;
        size_t shift = found.first - held.begin;
        size_t limit = held.end - found.first;
        for (; i + 4 <= found.count && found.positions[i + 3] < limit; i += 4) {
            for (size_t line = 0; line < 4 * entry_bytes; line += TD_CACHE_LINE) {
                td_will_write(rows, TD_PREFETCH_DISTANCE + line);
            }
            for (size_t k = 0; k < 4; k++, rows += row_bytes) {
                add_entry(rows, held.corner, table + (found.positions[i + k] + shift) * entry_bytes,
                          entry_bytes);
            }
        }
        for (; i < found.count && found.positions[i] < limit; i++, rows += row_bytes) {
            td_will_write(rows, TD_PREFETCH_DISTANCE);
            add_entry(rows, held.corner, table + (found.positions[i] + shift) * entry_bytes, entry_bytes);
        }
    }
}

static void look_up_batch(const mask_decoder *decoder, batch found, char *rows) {
    if (decoder->entry_bytes == 8) {
        add_batch(decoder, found, rows, 8);
    } else if (decoder->entry_bytes == 16) {
        add_batch(decoder, found, rows, 16);
    } else if (decoder->entry_bytes == 32) {
        add_batch(decoder, found, rows, 32);
    } else {
        add_batch(decoder, found, rows, MASK_MAX_ENTRY_BYTES);
    }
}

static void coordinates(const mask_decoder *decoder, mask_span span, char *rows) {
    uint16_t positions[MASK_BATCH_ROOM];
    size_t row_bytes = (size_t)decoder->unravel.rank * decoder->width;
    bool sparse = mask_is_sparse(span);
    for (size_t word = 0, left = span.set_bits; left > 0; word += MASK_BATCH_WORDS) {
        size_t words = TD_MIN(MASK_BATCH_WORDS, span.word_count - word);
        size_t count = list_positions(span.words + word, words, sparse, positions);
        size_t first = span.first + word * 64;
        left -= count;
        // The span's last row has no next row to spill over.
        size_t looked_up = sparse || decoder->entry_bytes == 0 ? 0 : count - (left == 0);
        look_up_batch(decoder, (batch){positions, looked_up, first}, rows);
        unravel_batch(decoder, (batch){positions + looked_up, count - looked_up, first},
                      rows + looked_up * row_bytes);
        rows += count * row_bytes;
    }
}

const mask_table TD_KERNELS(mask_kernels) = {compare, list_positions, coordinates};
