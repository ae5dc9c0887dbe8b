// An `indices` argument, read as tuples that each pick one slice of `x`. A negative index counts from the
// end.
#ifndef OPS_INDEX_LOOKUP_H
#define OPS_INDEX_LOOKUP_H

#include "ops/kernels/lookup.h"
#include "tensord/tensor.h"

// The tuples that are located at a time.
#define TD_LOOKUP_BLOCK 1024

// `x` is seen as [groups, span, row_length], and a tuple gives a slot within the span. The products are
// meaningful only where the slices have elements.
typedef struct {
    const td_tensor *x;
    td_tensor indices;
    // The first axis that a tuple indexes.
    int axis;
    lookup_tuples tuples;
    const lookup_table *kernels;
    // Only where each index picks one element. All of `x` is then one span of rows of length 1.
    const lookup_walk *walk;
    size_t groups;
    size_t span;
    size_t row_length;
    // The shape of all the slices together: the result of a gather, or the updates of a scatter.
    int rank;
    int64_t shape[TD_MAX_RANK];
} td_lookup;

// Each element of `indices` is a tuple for `axis`, and serves every group.
TD_CHECKED bool td_lookup_along(td_context *context, const td_tensor *x, const td_tensor *indices, int axis,
                                td_lookup *lookup);

// The last axis of `indices` holds the tuples, and its first `batch_dims` axes are the groups.
TD_CHECKED bool td_lookup_tuples(td_context *context, const td_tensor *x, const td_tensor *indices,
                                 int64_t batch_dims, td_lookup *lookup);

// Each element of `indices` picks the element of `x` that has its own coordinates on the axes other than
// `axis`, which is the op's argument. Rank 0 counts as one element on one axis.
TD_CHECKED bool td_lookup_elements(td_context *context, const td_tensor *x, const td_tensor *indices,
                                   int64_t axis, td_lookup *lookup);

// The slots of `count` tuples from `first` on, for use in a piece. False if an index is out of range.
static inline bool td_lookup_find(const td_lookup *lookup, size_t first, size_t count, size_t *slots) {
    bool inside = lookup->kernels->locate(&lookup->tuples, first, count, slots);
    if (lookup->walk) {
        lookup->kernels->place(lookup->walk, first, count, slots);
    }
    return inside;
}

// The same outside a piece. The first index out of range is an error with its position.
TD_CHECKED bool td_lookup_locate(td_context *context, const td_lookup *lookup, size_t first, size_t count,
                                 size_t *slots);

// The same for all tuples. `slots` may be NULL, to check them only.
TD_CHECKED bool td_lookup_locate_all(td_context *context, const td_lookup *lookup, size_t *slots);

// The slices, as one tensor.
TD_CHECKED bool td_lookup_take(td_context *context, const td_lookup *lookup, td_tensor *y);

#endif
