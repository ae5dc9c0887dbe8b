// The inner loops over bit masks: making them, and reading their set bits as positions or coordinates.
#ifndef OPS_KERNELS_MASK_H
#define OPS_KERNELS_MASK_H

#include "ops/kernels/unravel.h"

// The most words that one call of `positions` takes, and the room that it needs for its answer.
#define MASK_BATCH_WORDS 64
#define MASK_BATCH_ROOM (MASK_BATCH_WORDS * 64 + 8)

#define MASK_TABLE_BYTES 16384
#define MASK_MAX_ENTRY_BYTES 64

// How offsets become coordinates. A segment is a range of the axis `cut` with all of the axes inside it.
// Within one, an element's coordinates are the segment's first plus an entry of `table`: no division.
typedef struct {
    td_unravel unravel;
    // Of a coordinate: 4 or 8.
    size_t width;
    // A row of coordinates padded to 8, 16, 32 or 64 bytes, or 0 where there is no table.
    size_t entry_bytes;
    int cut;
    // The elements in one index of the cut axis, and the most indices in a segment.
    td_divisor slice;
    size_t span;
    _Alignas(64) uint64_t table[MASK_TABLE_BYTES / 8];
} mask_decoder;

// A run of words in a mask.
typedef struct {
    const uint64_t *words;
    size_t word_count;
    // The offset of the element behind the first bit.
    size_t first;
    size_t set_bits;
} mask_span;

typedef struct {
    // Sets bit i where element i has any of the `significant` bits, and clears the rest of the last word.
    // Returns the number set.
    size_t (*compare)(const void *data, size_t count, size_t width, uint64_t significant, uint64_t *words);
    // Lists the set bits in order and returns their number. `sparse` only chooses the faster method.
    size_t (*positions)(const uint64_t *words, size_t word_count, bool sparse, uint16_t *positions);
    // Writes a row of coordinates for each set bit.
    void (*coordinates)(const mask_decoder *decoder, mask_span span, char *rows);
} mask_table;

static inline bool mask_is_sparse(mask_span span) {
    return span.set_bits < 2 * span.word_count;
}

TD_DECLARE_KERNELS(mask_table, mask_kernels)

#endif
