// What the first pass counts in tensor data. It looks at a block at a time, with one bit of a mask for each
// byte.
#ifndef SERVER_FORMATS_JSON_CENSUS_H
#define SERVER_FORMATS_JSON_CENSUS_H

#include "server/text/lanes.h"
#include "tensord/tensor.h"

#include <stdbool.h>
#include <stddef.h>

#define CENSUS_BLOCK 64

// What the text has shown so far of an untyped tensor's dtype. A float settles it, so the other fields are no
// longer updated after one.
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

// Counts `size` bytes from `at`, and reads the block before them too. If the caller has already seen a float,
// the kinds of the numbers are not looked at.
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

// Counts the set bits. __builtin_popcountll would be a library call on baseline x86-64.
static inline size_t census_count(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56;
}

// Finds brackets and braces with one test of a range. The backslash and the bar lie in that range too.
static inline uint64_t census_marks(const char *block) {
    return census_find(block, 0x20, '{', '}');
}

// Gives how a mark changes the depth. Only brackets belong in tensor data, so any other mark leaves more
// lists than a tensor can have, which ends the scan.
static inline int census_step(char mark) {
    return mark == '[' ? 1 : mark == ']' ? -1 : -(TD_MAX_RANK + 1);
}

#endif
