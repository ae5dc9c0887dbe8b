// A rule by which a producer and the op that consumes its result run as one, without that result in memory.
#ifndef OPS_CORE_FUSION_H
#define OPS_CORE_FUSION_H

#include "tensord/op.h"

// `describe` and `run` may return false without an error, where the arguments do not suit it. The steps then
// run separately, as they do after a fault in the arguments, so a rule need not word any error.
typedef struct {
    const td_op *producer;
    const td_op *consumers[2];
    // Sets the dtype and shape of the producer's result, and leaves in `state` what `run` needs.
    bool (*describe)(td_context *context, const td_node *producer, const void *prepared, void **state,
                     td_tensor *y);
    // Gives the bits of the separate steps. The consumer's first argument has the producer's elements in
    // their order, perhaps in another shape, and its data must not be read.
    bool (*run)(td_context *context, void *state, const td_node *consumer, td_tensor *results);
    // Work on the producer's constants that is done once, for a graph that is served. An argument is present
    // only where it is the same in every run. It gives `prepared`, and both may be NULL.
    const void *(*prepare)(td_context *context, const td_argument *constants);
} td_fusion;

#endif
