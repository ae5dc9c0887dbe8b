#include "ops/kernels/product.h"

#include "ops/kernels/product_vectors.h"

#include <math.h>

#define LINE_BYTES 64
#define LANES (VECTOR_BYTES / sizeof(ELEMENT))
#define CELL_LANES (CELL_BYTES / sizeof(ELEMENT))
#define TILE_COLUMNS (2 * LANES)
#define BLOCK_COLUMNS (PRODUCT_PACKED_BYTES / sizeof(ELEMENT))
// A tile prefetches a stretch for this many terms.
#define TERMS_PER_STRETCH 32
#define UNROLLED _Pragma("GCC unroll 16")

// The part of the depth that is being summed.
typedef struct {
    size_t first, length;
} depth_run;

static depth_run first_run(const dense_product *product) {
    return (depth_run){0, TD_MIN(PRODUCT_RUN, product->depth)};
}

// Its length is 0 at the end of the depth, and once the job is cancelled.
TD_INLINE depth_run next_run(const dense_product *product, depth_run run) {
    size_t first = run.first + run.length;
    bool ends =
        first == product->depth || atomic_load_explicit(product->cancel, memory_order_relaxed) != TD_OK;
    return (depth_run){first, ends ? 0 : TD_MIN(PRODUCT_RUN, product->depth - first)};
}

// It takes an integer, since the address may lie beyond the operand.
TD_INLINE void prefetch(uintptr_t address) {
    __builtin_prefetch((const void *)address, 0, 2); // NOLINT(performance-no-int-to-ptr)
}

// Short columns that are read side by side defeat the hardware's prefetching. Each `step` of load_transposed
// asks for as many bytes as it reads, from the columns two vectors further on.
TD_INLINE void prefetch_columns(const void *from, size_t stride, size_t lanes, size_t step) {
    size_t lines = TD_MAX(lanes * CELL_BYTES / LINE_BYTES, 1);
    for (size_t line = 0; line < lines; line++) {
        prefetch((uintptr_t)from + (2 * lanes + (step * lines + line) % lanes) * stride);
    }
}

// The block of b that is packed next, as stretches of PRODUCT_PACKED_BYTES. The tiles fetch it as they
// compute.
typedef struct {
    uintptr_t start;
    // The bytes between its contiguous rows or columns, and the stretches in each of those.
    size_t stride, stretches;
    size_t next, lines_left;
} next_block;

TD_INLINE void prefetch_stretch(next_block *block) {
    if (block->lines_left == 0) {
        return;
    }
    for (size_t at = 0; at < PRODUCT_PACKED_BYTES; at += LINE_BYTES) {
        prefetch(block->start + block->next * PRODUCT_PACKED_BYTES + at);
    }
    if (++block->next == block->stretches) {
        block->start += block->stride;
        block->next = 0;
        block->lines_left--;
    }
}

// Two last rows alone would leave the multipliers waiting, so they share with the tile before them.
static size_t tile_height(size_t rows_left) {
    if (rows_left >= TILE_ROWS && rows_left != TILE_ROWS + 2) {
        return TILE_ROWS;
    }
    return rows_left >= 4 ? 4 : TD_MIN(rows_left, 2);
}

#define ELEMENT float
#define TYPED(name) name##_float32
#define MULTIPLY_ADD fmaf
#define NOT_A_NUMBER NAN
#ifdef FUSED_FLOATS
#define MULTIPLY_ADD_VECTORS FUSED_FLOATS
#endif
#include "ops/kernels/product_loops.h"

#define ELEMENT double
#define TYPED(name) name##_float64
#define MULTIPLY_ADD fma
#define NOT_A_NUMBER NAN
#ifdef FUSED_DOUBLES
#define MULTIPLY_ADD_VECTORS FUSED_DOUBLES
#endif
#include "ops/kernels/product_loops.h"

#define WRAPPING(a, b, sum) ((a) * (b) + (sum))

#define ELEMENT uint32_t
#define TYPED(name) name##_uint32
#define MULTIPLY_ADD WRAPPING
#define MULTIPLY_ADD_VECTORS WRAPPING
#include "ops/kernels/product_loops.h" // NOLINT(readability-duplicate-include)

#define ELEMENT uint64_t
#define TYPED(name) name##_uint64
#define MULTIPLY_ADD WRAPPING
#define MULTIPLY_ADD_VECTORS WRAPPING
#include "ops/kernels/product_loops.h" // NOLINT(readability-duplicate-include)

#define METHODS(type) .type = {packed_##type, streamed_##type, dotted_##type, direct_##type, add_runs_##type}

const product_table TD_KERNELS(product_kernels) = {METHODS(float32), METHODS(float64), METHODS(uint32),
                                                   METHODS(uint64)};
