// The inner loops over bit masks: making them, and reading their set bits as positions.
#ifndef OPS_KERNELS_MASK_H
#define OPS_KERNELS_MASK_H

#include "ops/kernels/dispatch.h"

// The most words that one call of `positions` takes, and the room that it needs for its answer.
#define MASK_BATCH_WORDS 64
#define MASK_BATCH_ROOM (MASK_BATCH_WORDS * 64 + 8)

typedef uint64_t mask_two_words __attribute__((vector_size(16)));

// A run of words in a mask.
typedef struct {
    const uint64_t *words;
    size_t word_count;
    // The offset of the element behind the first bit: a multiple of 64.
    size_t first;
    size_t set_bits;
} mask_span;

typedef struct {
    // Sets bit i where element i has any of the `significant` bits, and clears the rest of the last word.
    // Returns the number set.
    size_t (*compare)(const void *data, size_t count, size_t width, uint64_t significant, uint64_t *words);
    // Lists the set bits in order and returns their number. `sparse` only chooses the faster method.
    size_t (*positions)(const uint64_t *words, size_t word_count, bool sparse, uint16_t *positions);
} mask_table;

static inline bool mask_is_sparse(mask_span span) {
    return span.set_bits < 2 * span.word_count;
}

TD_INLINE size_t mask_count_bits(uint64_t word) {
#if defined(__x86_64__) && !defined(__POPCNT__)
    // Here the builtin is a call into libgcc.
    word -= word >> 1 & 0x5555555555555555U;
    word = (word & 0x3333333333333333U) + (word >> 2 & 0x3333333333333333U);
    return ((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0FU) * 0x0101010101010101U >> 56;
#else
    return (size_t)__builtin_popcountll(word);
#endif
}

TD_DECLARE_KERNELS(mask_table, mask_kernels)

#endif
