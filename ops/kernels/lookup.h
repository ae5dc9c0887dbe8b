// The inner loops of gathering and scattering. A slot is the number of a row in the indexed tensor.
#ifndef OPS_KERNELS_LOOKUP_H
#define OPS_KERNELS_LOOKUP_H

#include "ops/kernels/dispatch.h"

typedef struct {
    // Signed integers of `width` bytes, 4 or 8, `length` to a tuple.
    const void *items;
    size_t width;
    size_t length;
    // Of the axes that a tuple's items index.
    const int64_t *sizes;
} lookup_tuples;

typedef struct {
    // The row-major slots of `count` tuples from `first` on. False if any item is out of range.
    bool (*locate)(const lookup_tuples *tuples, size_t first, size_t count, size_t *slots);
    // Copies the rows at `slots` to consecutive rows.
    void (*take)(char *to, const char *from, const size_t *slots, size_t count, size_t row_bytes);
} lookup_table;

TD_DECLARE_KERNELS(lookup_table, lookup_kernels)

#endif
