// What the first pass counts in tensor data. It looks at a block at a time, with one bit of a mask for each
// byte.
#ifndef SERVER_FORMATS_JSON_CENSUS_H
#define SERVER_FORMATS_JSON_CENSUS_H

#include "server/text/lanes.h"

#include <stdbool.h>
#include <stddef.h>

#define CENSUS_BLOCK 64

// What decides an untyped tensor's dtype. Once there are floats, the rest is no longer kept up.
typedef struct {
    uint64_t previous_digits;
    bool has_digits, has_floats, has_unsigned;
} census_kinds;

// A stretch of whole blocks, counted without knowing how deep in the lists it starts.
typedef struct {
    size_t commas;
    // The depth at its end, and the least and most on the way, from 0 at its start.
    int depth, least, most;
    census_kinds kinds;
} census;

// At least one block of the array stands before `at`. Where `has_floats` is known, nothing is classified.
census census_take(const char *at, size_t size, bool has_floats);

// `block` may be a padded copy of the bytes at `at`. Those outside `inside` follow the array.
void census_classify(census_kinds *kinds, const char *at, const char *block, uint64_t inside);

// The bytes that lie from `low` to `high` once the bits of `fold` are set in them.
static inline uint64_t census_find(const char *block, uint8_t fold, uint8_t low, uint8_t high) {
    uint64_t mask = 0;
#pragma GCC unroll 4
    for (int at = 0; at < CENSUS_BLOCK; at += 16) {
        bytes16 bytes = lanes_at(block + at) | fold;
        mask |= lanes_bits(low == high ? bytes == low : bytes - low <= (uint8_t)(high - low)) << at;
    }
    return mask;
}

// The builtin is a library call on baseline x86-64.
static inline size_t census_count(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56;
}

// Brackets and braces, and the backslash and the bar, which lie between them.
static inline uint64_t census_marks(const char *block) {
    return census_find(block, 0x20, '{', '}');
}

// 1 for `[` and -1 for `]`. A brace leads over 30 levels out, as a rule past the array's end.
static inline int census_step(char mark) {
    return '\\' - mark;
}

#endif
