// The slices of one axis, sorted into groups of equal ones. Numbers compare as in top_k, so all NaNs are
// equal and come last. Strings compare by their bytes, and slices by their first element that differs.
#ifndef OPS_SEARCH_GROUPS_H
#define OPS_SEARCH_GROUPS_H

#include "tensord/tensor.h"

// Both are int64 lists.
typedef struct {
    // The slices' numbers, group by group, and rising within a group.
    td_tensor order;
    // Where each group starts in `order`.
    td_tensor starts;
} td_groups;

TD_CHECKED bool td_groups_find(td_context *context, const td_tensor *x, int axis, td_groups *groups);

// For each slice, the label of its group, as an int64 list. Without `labels`, that is the group's number.
TD_CHECKED bool td_groups_label(td_context *context, const td_groups *groups, const int64_t *labels,
                                td_tensor *labelled);

#endif
