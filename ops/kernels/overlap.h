// Tests a box against those that suppression has kept, by their intersection over union.
#ifndef OPS_KERNELS_OVERLAP_H
#define OPS_KERNELS_OVERLAP_H

#include "ops/kernels/dispatch.h"

// A kept box is its least and greatest coordinate on both axes, and its area.
#define OVERLAP_FIELDS 5

// A map cuts each axis into this many stripes, and has a bit in each for this many boxes.
#define OVERLAP_STRIPES 64
#define OVERLAP_MAPPED 512

// For each axis and stripe, the boxes whose middle part starts there or before, and ends there or after.
typedef struct {
    uint64_t started[2][OVERLAP_STRIPES][OVERLAP_MAPPED / 64],
        unfinished[2][OVERLAP_STRIPES][OVERLAP_MAPPED / 64];
} overlap_map;

typedef struct {
    // [OVERLAP_FIELDS, capacity], in the dtype of the boxes.
    void *fields;
    size_t count, capacity;
    // Maps for the whole capacity, by which distant boxes are passed over, or NULL.
    overlap_map *maps;
    // Where the stripes start on each axis, and how many go to a unit. The outer ones have no end.
    float origin[2], density[2];
} kept_boxes;

typedef struct {
    // A box is its centre and its sizes, or else two opposite corners.
    bool is_centred;
    // From 0 to 1. It is rounded to the dtype of the boxes.
    double threshold;
} overlap_rule;

// `box` points to four coordinates. One that has a NaN or no area overlaps nothing.
typedef struct {
    // Whether it exceeds the threshold with any kept box. Those before number `first` are known not to.
    bool (*overlaps)(const overlap_rule *rule, const kept_boxes *kept, size_t first, const void *box);
    // Widens `extent`, the least and then the greatest coordinate on both axes, to hold the box.
    void (*cover)(const overlap_rule *rule, const void *box, float *extent);
    void (*keep)(const overlap_rule *rule, kept_boxes *kept, const void *box);
} overlap_loops;

typedef struct {
    overlap_loops float32, float64;
} overlap_table;

TD_DECLARE_KERNELS(overlap_table, overlap_kernels)

#endif
