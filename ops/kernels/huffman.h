// The Huffman codes of a sequential JPEG, to coefficients.
#ifndef OPS_KERNELS_HUFFMAN_H
#define OPS_KERNELS_HUFFMAN_H

#include "ops/kernels/dispatch.h"

#define HUFFMAN_LONGEST 16
// Codes of up to this many bits are looked up.
#define HUFFMAN_PEEK 11
// The number of a block's last coefficient.
#define HUFFMAN_LAST 63
// No block takes more bytes, counting those that are read ahead.
#define HUFFMAN_BLOCK_BYTES 272

// A code and the `size` bits of its value take `length` bits, and lead `step` coefficients on. A length of 0
// means that there is no such code.
typedef struct {
    uint8_t length, size, step, code_length;
} huffman_symbol;

// Several symbols in a row. They belong to one block if it has not ended `lead` steps on, before the last
// one.
typedef struct {
    _Alignas(4) uint8_t length;
    uint8_t lead, step;
} huffman_leap;

typedef struct {
    huffman_symbol short_codes[1 << HUFFMAN_PEEK], symbols[256];
    huffman_leap leaps[1 << HUFFMAN_PEEK];
    // For each length: where its codes end, padded to HUFFMAN_LONGEST bits, and from a code to its symbol.
    int32_t ends[HUFFMAN_LONGEST + 1], offsets[HUFFMAN_LONGEST + 1];
} huffman_code;

typedef struct {
    const huffman_code *dc, *ac;
    // The channel's latest DC coefficient.
    uint32_t *level;
    bool needs_ac;
} huffman_block;

typedef struct {
    // Reads `count` blocks from bit `*position` on, and moves that. `to` has 64 zeros for each, or is NULL to
    // pass over them. False means a code that does not exist.
    bool (*read)(const uint8_t *bytes, size_t *position, const huffman_block *blocks, size_t count,
                 int16_t (*const *to)[HUFFMAN_LAST + 1]);
} huffman_kernel_table;

TD_DECLARE_KERNELS(huffman_kernel_table, huffman_kernels)

#endif
