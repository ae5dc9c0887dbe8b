#include "ops/kernels/coordinates.h"

#include "ops/kernels/move.h"

static void divide(const offset_decoder *decoder, size_t first, const uint16_t *positions, size_t count,
                   char *rows) {
    uint64_t offsets[256];
    for (size_t done = 0; done < count; done += TD_COUNT(offsets)) {
        size_t part = TD_MIN(TD_COUNT(offsets), count - done);
        for (size_t i = 0; i < part; i++) {
            offsets[i] = first + positions[done + i];
        }
        char *to = rows + done * (size_t)decoder->unravel.rank * decoder->width;
        if (decoder->width == sizeof(int32_t)) {
            td_unravel_offsets(&decoder->unravel, offsets, part, sizeof(int32_t), to);
        } else {
            td_unravel_offsets(&decoder->unravel, offsets, part, sizeof(int64_t), to);
        }
    }
}

typedef struct {
    size_t begin, block_end;
    _Alignas(64) uint64_t corner[DECODER_MAX_ENTRY_BYTES / 8];
} segment;

// The segment that starts with the slice that holds the offset.
static segment segment_at(const offset_decoder *decoder, size_t offset) {
    const td_divisor *axes = decoder->unravel.axes, *cut = &axes[decoder->cut];
    size_t slices = td_divide(offset, &decoder->slice);
    segment found = {.begin = slices * decoder->slice.value,
                     .block_end = (td_divide(slices, cut) + 1) * cut->value * decoder->slice.value};
    if (decoder->width == sizeof(int32_t)) {
        int32_t narrow[DECODER_MAX_ENTRY_BYTES / 4] = {0};
        td_unravel_one(axes, decoder->cut + 1, slices, sizeof(int32_t), narrow);
        memcpy(found.corner, narrow, sizeof narrow);
    } else {
        td_unravel_one(axes, decoder->cut + 1, slices, sizeof(int64_t), found.corner);
    }
    return found;
}

// Two int32 coordinates are added as one 64-bit lane, since neither sum can carry.
TD_INLINE void add_entry(void *row, const uint64_t *corner, const void *entry, size_t entry_bytes) {
#define ADD_AS(type)                                                                                         \
    for (size_t at = 0; at < entry_bytes; at += sizeof(type)) {                                              \
        type a, b;                                                                                           \
        memcpy(&a, (const char *)corner + at, sizeof a);                                                     \
        memcpy(&b, (const char *)entry + at, sizeof b);                                                      \
        a += b;                                                                                              \
        memcpy((char *)row + at, &a, sizeof a);                                                              \
    }
    if (entry_bytes == sizeof(uint64_t)) {
        ADD_AS(uint64_t)
    } else if (entry_bytes == sizeof(mask_two_words)) {
        ADD_AS(mask_two_words)
    } else {
        ADD_AS(td_vector)
    }
#undef ADD_AS
}

// 63 or 64 where no bit is set.
TD_INLINE size_t lowest_bit(uint64_t word) {
#ifdef TD_AVX2
    return _tzcnt_u64(word);
#else
    return (size_t)__builtin_ctzll(word | (uint64_t)1 << 63);
#endif
}

#define GROUP_ROWS 4
// The rows that one word may touch: 64, and the padding of the last.
#define WORD_ROWS 65

typedef struct {
    mask_span span;
    // The offset of the next bit to read.
    size_t next;
    // Where its row goes, and from where on a word could write past the span's rows.
    char *row, *stop;
    size_t row_bytes;
    // Every word writes at least this much, a little over the average, so that its loop is predictable.
    size_t least_bytes;
} cursor;

// Writes whole groups of padded rows. The rows of later bits replace what is too much.
TD_INLINE void add_word(cursor *at, uint64_t word, const uint64_t *corner, const char *entries,
                        size_t entry_bytes) {
    char *row = at->row;
    at->row += mask_count_bits(word) * at->row_bytes;
    const char *end = TD_MAX(at->row, row + at->least_bytes);
    do {
        for (size_t line = 0; line < GROUP_ROWS * entry_bytes; line += TD_CACHE_LINE) {
            td_will_write(row, TD_PREFETCH_DISTANCE + line);
        }
        for (size_t i = 0; i < GROUP_ROWS; i++, row += at->row_bytes, word &= word - 1) {
            add_entry(row, corner, entries + lowest_bit(word) * entry_bytes, entry_bytes);
        }
    } while (row < end);
}

// Takes the cursor to the offset `end`, or to `stop`.
TD_INLINE void add_segment(cursor *at, const offset_decoder *decoder, const segment *current, size_t end,
                           size_t entry_bytes) {
    size_t index = (at->next - at->span.first) / 64, last = (end - 1 - at->span.first) / 64;
    const char *entries =
        (const char *)decoder->table + (DECODER_MARGIN + at->next / 64 * 64 - current->begin) * entry_bytes;
    uint64_t word = at->span.words[index] & UINT64_MAX << at->next % 64;
    for (; index < last; word = at->span.words[++index], entries += 64 * entry_bytes) {
        add_word(at, word, current->corner, entries, entry_bytes);
        if (at->row >= at->stop) {
            at->next = at->span.first + (index + 1) * 64;
            return;
        }
    }
    add_word(at, word & UINT64_MAX >> -end % 64, current->corner, entries, entry_bytes);
    at->next = end;
}

TD_INLINE cursor add_segments(cursor at, const offset_decoder *decoder, size_t entry_bytes) {
    size_t length = decoder->span * decoder->slice.value;
    while (at.row < at.stop) {
        // A copy whose address stays here, so that the corner can live in registers.
        segment found = segment_at(decoder, at.next), current = {found.begin, found.block_end, {0}};
        memcpy(current.corner, found.corner, entry_bytes);
        for (; current.begin < current.block_end && at.row < at.stop; current.begin += length) {
            add_segment(&at, decoder, &current, TD_MIN(current.begin + length, current.block_end),
                        entry_bytes);
            add_entry(current.corner, current.corner, decoder->step, entry_bytes);
        }
    }
    return at;
}

static mask_span look_up(const offset_decoder *decoder, mask_span span, char *rows) {
    if (span.set_bits <= WORD_ROWS) {
        return span;
    }
    cursor at = {span, span.first, .row_bytes = (size_t)decoder->unravel.rank * decoder->width};
    at.row = rows;
    at.stop = rows + (span.set_bits - WORD_ROWS) * at.row_bytes;
    at.least_bytes = TD_MIN(64, span.set_bits * 9 / 8 / span.word_count + 1) * at.row_bytes;
    at = decoder->entry_bytes == 8    ? add_segments(at, decoder, 8)
         : decoder->entry_bytes == 16 ? add_segments(at, decoder, 16)
         : decoder->entry_bytes == 32 ? add_segments(at, decoder, 32)
                                      : add_segments(at, decoder, DECODER_MAX_ENTRY_BYTES);
    // A word that is partly done is handed back whole.
    size_t words = (at.next - span.first) / 64;
    size_t done = (size_t)(at.row - rows) / at.row_bytes -
                  mask_count_bits(span.words[words] & ~(UINT64_MAX << at.next % 64));
    return (mask_span){span.words + words, span.word_count - words, span.first + words * 64,
                       span.set_bits - done};
}

const coordinate_table TD_KERNELS(coordinate_kernels) = {divide, look_up};
