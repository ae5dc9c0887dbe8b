// Elementwise ops in a row, each of which feeds only the next. They are checked one by one but computed
// together, in cache, so only the last result reaches memory. A slice or a transposition may come first, and
// transpositions may come between or last.
#ifndef OPS_ELEMENTWISE_CHAIN_H
#define OPS_ELEMENTWISE_CHAIN_H

#include "ops/elementwise/broadcast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/layout/view.h"

// The loops that are still to run. It retains their sources.
typedef broadcast_series td_chain;

static inline void td_chain_start(td_chain *chain) {
    chain->loop_count = chain->source_count = 0;
    chain->has_strides = false;
}

static inline bool td_chain_is_empty(const td_chain *chain) {
    return chain->source_count == 0;
}

// Makes the op's result `y`, whose elements may not be there until td_chain_finish. Unless the chain has just
// been started or finished, an operand is the `y` of the call before, and nothing else may read that any
// more.
TD_CHECKED bool td_chain_add(td_context *context, td_chain *chain, const td_node *node, td_tensor *y);

// The same for an op that has a view, which runs at once where joining the chain would not pay. Only a
// transposition may find a chain that is not empty.
TD_CHECKED bool td_chain_add_move(td_context *context, td_chain *chain, const td_node *node, td_view_fn *look,
                                  td_tensor *y);

// Computes the last `y`, and starts the chain anew.
TD_CHECKED bool td_chain_finish(td_context *context, td_chain *chain);

// What the op `cast` gives, computed at once. `y` may be `x`.
TD_CHECKED bool td_cast(td_context *context, const td_tensor *x, td_dtype dtype, td_tensor *y);

#endif
