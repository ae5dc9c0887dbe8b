// The inner loops of gathering and scattering. A slot is the number of a row in the indexed tensor.
#ifndef OPS_KERNELS_LOOKUP_H
#define OPS_KERNELS_LOOKUP_H

#include "ops/kernels/dispatch.h"
#include "tensord/tensor.h"

typedef struct {
    // Signed integers of `width` bytes, 4 or 8, `length` to a tuple.
    const void *items;
    size_t width;
    size_t length;
    // Of the axes that a tuple's items index.
    const int64_t *sizes;
} lookup_tuples;

// Where each index picks one element: the axes of the indices, last first, and how far each moves in the
// indexed tensor. The indexed axis has a step of 0, and its index counts `stride` elements.
typedef struct {
    int rank;
    size_t sizes[TD_MAX_RANK];
    size_t steps[TD_MAX_RANK];
    size_t stride;
} lookup_walk;

typedef struct {
    // The row-major slots of `count` tuples from `first` on. False if any item is out of range.
    bool (*locate)(const lookup_tuples *tuples, size_t first, size_t count, size_t *slots);
    // Turns the slots of `count` indices from `first` on into the offsets of their elements.
    void (*place)(const lookup_walk *walk, size_t first, size_t count, size_t *slots);
    // Does the work of the two above and copies the elements, of `width` bytes, to the places that their
    // indices have. One pass lets the reading of the indices overlap with that of the elements.
    bool (*pick)(const lookup_tuples *tuples, const lookup_walk *walk, size_t first, size_t count, char *to,
                 const char *from, size_t width);
    // Copies the rows at `slots` to consecutive rows.
    void (*take)(char *to, const char *from, const size_t *slots, size_t count, size_t row_bytes);
} lookup_table;

TD_DECLARE_KERNELS(lookup_table, lookup_kernels)

#endif
