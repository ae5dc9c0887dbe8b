// A symbol takes no branch of its own, so a block costs a chain of look-ups and one wrong guess at its end.
#include "ops/kernels/huffman.h"

#include <endian.h>
#include <string.h>

// The top `count` bits are the next ones. A symbol takes at most 31 of the 56 that a refill leaves, so the
// look-up of the following one need not wait for its refill.
typedef struct {
    const uint8_t *next;
    uint64_t bits, count;
} bit_reader;

static const uint8_t zigzag[HUFFMAN_LAST + 1] = {
    0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
    41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
    30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};

TD_INLINE void refill(bit_reader *reader) {
    uint64_t word;
    memcpy(&word, reader->next, sizeof word);
    reader->bits |= be64toh(word) >> reader->count;
    reader->next += (reader->count ^ 63) / 8;
    reader->count |= 56;
}

TD_INLINE void drop(bit_reader *reader, uint64_t length) {
    reader->bits <<= length;
    reader->count -= length;
}

TD_INLINE const huffman_symbol *find_long(const huffman_code *code, uint64_t bits) {
    int32_t top = (int32_t)(bits >> (64 - HUFFMAN_LONGEST));
    if (top >= code->ends[HUFFMAN_LONGEST]) {
        return NULL;
    }
    int length = HUFFMAN_PEEK + 1;
    for (int shorter = HUFFMAN_PEEK + 1; shorter < HUFFMAN_LONGEST; shorter++) {
        length += top >= code->ends[shorter];
    }
    return &code->symbols[(top >> (HUFFMAN_LONGEST - length)) + code->offsets[length]];
}

// Takes one symbol, and adds its step to `*place`. A value that starts with a 0 bit is negative.
TD_INLINE bool take(bit_reader *reader, const huffman_code *code, size_t *place, uint32_t *value) {
    const huffman_symbol *symbol = &code->short_codes[reader->bits >> (64 - HUFFMAN_PEEK)];
    refill(reader);
    if (__builtin_expect(!symbol->length, 0)) {
        symbol = find_long(code, reader->bits);
        if (!symbol) {
            return false;
        }
    }
    uint64_t rest = reader->bits << symbol->code_length, negative = (rest >> 63) - 1;
    *value = (uint32_t)((((rest ^ negative) >> 1 >> (symbol->size ^ 63)) ^ negative) - negative);
    *place += symbol->step;
    drop(reader, symbol->length);
    return true;
}

// The end of a block puts a 0 in the last place. A run that is too long puts its value there, as in libjpeg.
TD_INLINE bool read_ac(bit_reader *reader, const huffman_code *code, int16_t *to) {
    for (size_t place = 0;;) {
        uint32_t value;
        if (!take(reader, code, &place, &value)) {
            return false;
        }
        if (place >= HUFFMAN_LAST) {
            to[HUFFMAN_LAST] = (int16_t)value;
            return true;
        }
        to[zigzag[place]] = (int16_t)value;
    }
}

TD_INLINE bool pass_ac(bit_reader *reader, const huffman_code *code) {
    for (size_t place = 0; place < HUFFMAN_LAST;) {
        const huffman_leap *leap = &code->leaps[reader->bits >> (64 - HUFFMAN_PEEK)];
        uint32_t unused;
        if (__builtin_expect(place + leap->lead < HUFFMAN_LAST, 1)) {
            refill(reader);
            drop(reader, leap->length);
            place += leap->step;
        } else if (!take(reader, code, &place, &unused)) {
            return false;
        }
    }
    return true;
}

TD_INLINE bool read_block(bit_reader *reader, const huffman_block *block, int16_t *to) {
    uint32_t change;
    if (!take(reader, block->dc, &(size_t){0}, &change)) {
        return false;
    }
    *block->level += change;
    if (to) {
        to[0] = (int16_t)*block->level;
    }
    return to && block->needs_ac ? read_ac(reader, block->ac, to) : pass_ac(reader, block->ac);
}

static bool read_blocks(const uint8_t *bytes, size_t *position, const huffman_block *blocks, size_t count,
                        int16_t (*const *to)[HUFFMAN_LAST + 1]) {
    bit_reader reader = {.next = bytes + *position / 8};
    refill(&reader);
    drop(&reader, *position % 8);
    size_t done = 0;
    while (done < count && read_block(&reader, &blocks[done], to ? *to[done] : NULL)) {
        done++;
    }
    *position = (size_t)(reader.next - bytes) * 8 - reader.count;
    return done == count;
}

const huffman_kernel_table TD_KERNELS(huffman_kernels) = {read_blocks};
