// Applies updates, in their order, at the places that a lookup picks.
#ifndef OPS_INDEX_SCATTER_H
#define OPS_INDEX_SCATTER_H

#include "ops/core/descriptor.h"
#include "ops/index/lookup.h"

extern const char *const td_scatter_reductions[];

#define SCATTER_REDUCTION                                                                                    \
    TD_PARAMETER("reduction", TD_WORD, "How an update joins the element. With none, the last update stays.", \
                 .words = td_scatter_reductions, .fallback = "\"none\"")

// `y` is a copy of `x`, which the lookup indexes, with the updates applied. They must have the lookup's
// shape.
TD_CHECKED bool td_scatter(td_context *context, const td_tensor *x, const td_lookup *lookup,
                           const td_tensor *updates, int64_t reduction, td_tensor *y);

#endif
