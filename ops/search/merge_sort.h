// A stable sort by comparisons, for items that have no short key: strings, and long rows.
#ifndef OPS_SEARCH_MERGE_SORT_H
#define OPS_SEARCH_MERGE_SORT_H

#include "tensord/context.h"

// Negative, zero or positive, as the item numbered `one` comes before `other`, ties with it or comes after.
typedef int td_compare_fn(const void *items, size_t one, size_t other);

// Sorts the item numbers in `order`.
TD_CHECKED bool td_merge_sort(td_context *context, td_compare_fn *compare, const void *items, int64_t *order,
                              size_t count);

#endif
