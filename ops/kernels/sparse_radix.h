// The loops of a stable radix sort of 64-bit items: a row's key, above a payload that is never compared.
#ifndef OPS_KERNELS_SPARSE_RADIX_H
#define OPS_KERNELS_SPARSE_RADIX_H

#include "ops/kernels/sparse_rows.h"

#define SPARSE_DIGIT_BITS 11
// Places are 16 bits wide, which keeps their tables small.
#define SPARSE_MOST_ITEMS UINT16_MAX
// The counts that are added up at a time.
#define SPARSE_COUNT_LANES 8

// The bits of a word from `shift` up, under `mask`.
typedef struct {
    int shift;
    uint64_t mask;
} sparse_field;

typedef struct {
    // The width in an item. Key bits that it pushes out at the top are known from the item's bucket.
    int bits;
    // The payload is the number of the value's row, where the value itself does not fit.
    bool by_row;
    // 0 without values.
    size_t value_size;
    const void *values;
} sparse_payload;

// How items turn back into entries.
typedef struct {
    int rank;
    sparse_field fields[TD_MAX_RANK];
    int64_t low[TD_MAX_RANK];
    sparse_payload payload;

    int64_t *rows;
    void *values;
} sparse_output;

// Items in runs of equal length, each of them in the order of a digit. A bucket has a segment in every run.
typedef struct {
    uint64_t *items;
    size_t count, length;
    // [count, stride]: where each bucket starts within the run, and then the run's end.
    uint16_t *starts;
    size_t stride;
} sparse_runs;

// A place in a bucket: `skipped` items after the start of its segment in `run`, or as far on in later ones.
typedef struct {
    size_t bucket, run, skipped;
} sparse_cursor;

typedef struct {
    // The bits in which some item differs from `model`.
    uint64_t (*varying)(const uint64_t *items, size_t count, uint64_t model);
    // Adds to the counts, and meanwhile fetches as many items from `destination` on.
    void (*tally)(const uint64_t *keys, size_t count, sparse_field digit, uint16_t *counts,
                  const uint64_t *destination);
    // Makes a run of the keys of the rows from `row` on. `starts` has their tally after a 0, and room for
    // SPARSE_COUNT_LANES counts at least.
    void (*deal)(const uint64_t *keys, size_t count, size_t row, sparse_field digit,
                 const sparse_payload *payload, uint16_t *starts, uint64_t *items);
    // Copies a bucket's next items. It may read one cache line beyond the runs.
    void (*collect)(const sparse_runs *runs, sparse_cursor *cursor, size_t count, uint64_t *items);
    // Sorts up to SPARSE_MOST_ITEMS in place. `spare` has room for as many.
    void (*sort)(uint64_t *items, size_t count, int payload_bits, uint64_t *spare);
    // Writes the items as the entries from `first` on. `prefix` holds their bucket's key bits.
    void (*unpack)(const uint64_t *items, size_t count, size_t first, uint64_t prefix,
                   const sparse_output *output);
    // to[i] = from[order[i]] for i in [begin, end), in elements of `size` bytes.
    void (*gather)(const void *from, size_t size, const uint64_t *order, size_t begin, size_t end, void *to);
} sparse_radix_table;

TD_DECLARE_KERNELS(sparse_radix_table, sparse_radix_kernels)

static inline int sparse_bit_length(uint64_t value) {
    return value ? 64 - __builtin_clzll(value) : 0;
}

static inline uint64_t sparse_low_bits(int bits) {
    return bits < 64 ? ((uint64_t)1 << bits) - 1 : UINT64_MAX;
}

TD_INLINE uint64_t sparse_field_of(uint64_t word, sparse_field field) {
    return word >> field.shift & field.mask;
}

#endif
