// Tests a box against those that suppression has kept, by their intersection over union.
#ifndef OPS_KERNELS_OVERLAP_H
#define OPS_KERNELS_OVERLAP_H

#include "ops/kernels/dispatch.h"

// A kept box is its least and greatest coordinate on both axes, and its area.
#define OVERLAP_FIELDS 5

typedef struct {
    // [OVERLAP_FIELDS, capacity], in the dtype of the boxes.
    void *fields;
    size_t count, capacity;
} kept_boxes;

typedef struct {
    // A box is its centre and its sizes, or else two opposite corners.
    bool is_centred;
    // From 0 to 1. It is rounded to the dtype of the boxes.
    double threshold;
} overlap_rule;

// `box` points to four coordinates. One that has a NaN or no area overlaps nothing.
typedef struct {
    // Whether it exceeds the threshold with any kept box from number `first` on.
    bool (*overlaps)(const overlap_rule *rule, const kept_boxes *kept, size_t first, const void *box);
    void (*keep)(const overlap_rule *rule, kept_boxes *kept, const void *box);
} overlap_loops;

typedef struct {
    overlap_loops float32, float64;
} overlap_table;

TD_DECLARE_KERNELS(overlap_table, overlap_kernels)

#endif
