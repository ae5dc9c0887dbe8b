// Axis arguments, where a negative axis counts from the end. `name` is that of the op's parameter.
#ifndef OPS_CORE_AXES_H
#define OPS_CORE_AXES_H

#include "tensord/op.h"

TD_CHECKED bool td_axis_resolve(td_context *context, const char *name, int64_t given, int rank, int *axis);

typedef struct {
    int count;
    int items[TD_MAX_RANK];
    // Bit i is set for axis i.
    uint64_t set;
} td_axes;

// A TD_LIST argument as distinct axes, in its order. An absent one gives none. `rank` is at most TD_MAX_RANK.
TD_CHECKED bool td_axes_resolve(td_context *context, const char *name, const td_argument *list, int rank,
                                td_axes *axes);

// The same for a list that must name every axis. An absent one gives them in reverse.
TD_CHECKED bool td_permutation_resolve(td_context *context, const char *name, const td_argument *list,
                                       int rank, td_axes *axes);

static inline bool td_axes_have(const td_axes *axes, int axis) {
    return axes->set >> axis & 1;
}

// For broadcasting: shapes line up at their last axis, where `back` is 0, and a missing axis has size 1.
static inline int64_t td_size_from_end(const td_tensor *tensor, int back) {
    return back < tensor->rank ? tensor->shape[tensor->rank - 1 - back] : 1;
}

// For an op that works along an axis: rank 0 counts as one element on one axis.
static inline td_tensor td_with_an_axis(const td_tensor *tensor) {
    td_tensor view = *tensor;
    if (view.rank == 0) {
        view.shape[view.rank++] = 1;
    }
    return view;
}

// A tensor seen as [outer, length, inner] around one axis.
typedef struct {
    size_t outer;
    size_t length;
    size_t inner;
} td_around;

// For an empty tensor, `outer` and `inner` may have wrapped: use them only if the result has elements.
td_around td_around_axis(const td_tensor *tensor, int axis);

#endif
