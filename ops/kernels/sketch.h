// Upper bounds on dot products, from copies of the vectors that are rounded to bytes.
#ifndef OPS_KERNELS_SKETCH_H
#define OPS_KERNELS_SKETCH_H

#include "ops/kernels/dispatch.h"

// A panel holds this many of a table's vectors, as [depth / SKETCH_TERMS, SKETCH_PANEL, SKETCH_TERMS].
#define SKETCH_PANEL 16
#define SKETCH_TERMS 4
// Queries are taken this many at a time.
#define SKETCH_GROUP 4
// A table's levels are stored with SKETCH_OFFSET added. Two products of such a byte and a query's level add
// up within int16.
#define SKETCH_TABLE_LEVELS 127
#define SKETCH_QUERY_LEVELS 63
#define SKETCH_OFFSET 128

// A vector is `scale` times its levels, plus a rest no longer than `error`. Neither it nor its rounded form
// is longer than `length`.
typedef struct {
    float scale, error, length;
    int32_t level_sum;
} sketch_facts;

typedef struct {
    float scales[SKETCH_PANEL], errors[SKETCH_PANEL], lengths[SKETCH_PANEL];
} panel_facts;

typedef struct {
    // A multiple of SKETCH_TERMS.
    size_t depth;
    const uint8_t *panels;
    const panel_facts *panel_facts;
    // [queries, depth], where `queries` is a multiple of SKETCH_GROUP.
    size_t queries;
    const int8_t *levels;
    const sketch_facts *query_facts;
    // A row for each query, `pitch` elements apart.
    float *bounds;
    size_t pitch;
} sketch_product;

typedef struct {
    void (*bound_panel)(const sketch_product *product, size_t panel);
    // Lists the indices of the bounds that reach `bar`, and gives their number. It stops at `most`.
    size_t (*list_reaching)(const float *bounds, size_t panels, float bar, int64_t *indices, size_t most);
} sketch_table;

TD_DECLARE_KERNELS(sketch_table, sketch_kernels)

#endif
