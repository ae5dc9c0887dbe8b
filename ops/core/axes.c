#include "ops/core/axes.h"

#include <inttypes.h>

bool td_axis_resolve(td_context *context, const char *name, int64_t given, int rank, int *axis) {
    if (rank == 0) {
        return td_invalid(context, "`%s` has the value %" PRId64 ", but rank 0 has no axes", name, given);
    }
    if (given < -rank || given >= rank) {
        return td_invalid(context, "`%s` has the value %" PRId64 ", but the axes of rank %d are %d to %d",
                          name, given, rank, -rank, rank - 1);
    }
    *axis = (int)(given < 0 ? given + rank : given);
    return true;
}

bool td_axes_resolve(td_context *context, const char *name, const td_argument *list, int rank,
                     td_axes *axes) {
    *axes = (td_axes){0};
    for (int i = 0; i < list->length; i++) {
        int axis;
        if (!td_axis_resolve(context, name, list->list[i], rank, &axis)) {
            return false;
        }
        if (td_axes_have(axes, axis)) {
            return td_invalid(context, "`%s` %s names axis %d twice", name,
                              td_list_text(list->length, list->list).text, axis);
        }
        axes->items[axes->count++] = axis;
        axes->set |= (uint64_t)1 << axis;
    }
    return true;
}

bool td_permutation_resolve(td_context *context, const char *name, const td_argument *list, int rank,
                            td_axes *axes) {
    if (!list->present) {
        *axes = (td_axes){.count = rank, .set = ((uint64_t)1 << rank) - 1};
        for (int i = 0; i < rank; i++) {
            axes->items[i] = rank - 1 - i;
        }
        return true;
    }
    if (list->length != rank) {
        return td_invalid(context, "`%s` has %d entries but the rank is %d", name, list->length, rank);
    }
    return td_axes_resolve(context, name, list, rank, axes);
}

td_around td_around_axis(const td_tensor *tensor, int axis) {
    td_around around = {1, (size_t)tensor->shape[axis], 1};
    for (int other = 0; other < tensor->rank; other++) {
        if (other != axis) {
            *(other < axis ? &around.outer : &around.inner) *= (size_t)tensor->shape[other];
        }
    }
    return around;
}
