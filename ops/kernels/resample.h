// Weighted sums of 8-bit pixels in fixed point, along the rows or the columns of an image.
#ifndef OPS_KERNELS_RESAMPLE_H
#define OPS_KERNELS_RESAMPLE_H

#include "ops/kernels/dispatch.h"

// The bits after the point in a weight, for a pass that rounds and for one of two that round together.
#define RESAMPLE_BITS 22
#define RESAMPLE_SHORT_BITS 11
// A pass along rows takes this many at once, one to each byte of a vector.
#define RESAMPLE_LANES 32

// The weights of two neighbours, each `low + high * 65536`, laid out for instructions that multiply and add
// pairs. `high` has its two values twice.
typedef struct {
    int16_t low[2];
    int8_t high[4];
} resample_pair;

// Each of `count` outputs is a sum over `taps` neighbours from `first[i]` on. `first` never falls.
typedef struct {
    size_t count, taps;
    size_t *first;
    resample_pair *weights;
} resample_table;

static inline resample_pair *resample_weights(const resample_table *table, size_t output) {
    return table->weights + output * ((table->taps + 1) / 2);
}

// How many inputs lie between the first tap of `begin` and the last tap of the output before `end`.
static inline size_t resample_reach(const resample_table *table, size_t begin, size_t end) {
    return table->first[end - 1] + table->taps - table->first[begin];
}

// The `taps` rows that make one row, `stride` bytes apart and `size` bytes long.
typedef struct {
    const uint8_t *pixels;
    size_t stride, size, taps;
    const resample_pair *weights;
} resample_rows;

// Up to RESAMPLE_LANES rows, and where their outputs go.
typedef struct {
    const uint8_t *from;
    uint8_t *to;
    size_t from_stride, to_stride, count, channels;
    // The next block lies right below this one.
    bool is_followed;
} resample_block;

typedef struct {
    // One row, rounded to bytes.
    void (*down)(const resample_rows *rows, uint8_t *to);
    // Outputs [begin, end) of each row. `scratch` has RESAMPLE_LANES bytes for each sample of these outputs
    // and of their reach.
    void (*across)(const resample_block *block, const resample_table *columns, size_t begin, size_t end,
                   uint8_t *scratch);
    // Both passes for one row, with short weights and no rounding between them. `scratch` has a number for
    // each sample of a row and of the result, and 8 more.
    void (*both)(const resample_rows *rows, const resample_table *columns, size_t channels, uint32_t *scratch,
                 uint8_t *to);
    // The same for two taps on each axis, with OpenCV's roundings. Those depend on which axis is the width.
    void (*bilinear)(const resample_rows *rows, const resample_table *columns, size_t channels,
                     bool is_transposed, uint8_t *to);
    // The pixel at each output's first tap.
    void (*pick)(const uint8_t *row, const resample_table *columns, size_t channels, uint8_t *to);
    // Copies `count` pixels to places that are `step` bytes apart.
    void (*spread)(const uint8_t *row, size_t count, size_t channels, uint8_t *to, ptrdiff_t step);
} resample_kernel_table;

TD_DECLARE_KERNELS(resample_kernel_table, resample_kernels)

#endif
