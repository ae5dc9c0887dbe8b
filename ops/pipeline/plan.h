// A compiled pipeline. Every value has a slot: the arguments first, then each step's constants and results.
#ifndef OPS_PIPELINE_PLAN_H
#define OPS_PIPELINE_PLAN_H

#include "tensord/pipeline.h"

// The last use of a slot that the run does not own: an argument or a constant.
#define NEVER_FREED SIZE_MAX

// A slot, under the name by which a step takes it or the pipeline returns it.
typedef struct {
    const char *name;
    size_t slot;
} plan_link;

typedef struct {
    plan_link *items;
    size_t count;
} plan_links;

typedef struct {
    // May be NULL.
    const char *name;
    const td_op *op;
    plan_links inputs;
    size_t first_result;
    size_t result_count;
    // It and the next step are elementwise, and only that one's loop reads its result.
    bool is_chained;
} plan_step;

typedef struct {
    // First, so that the running op leads to its plan.
    td_op op;
    // As they stand before a run: constants and defaults, and the names of the rest.
    td_values slots;
    size_t argument_count;
    plan_step *steps;
    size_t step_count;
    plan_links results;
    // For each slot, the step after which it is freed; `step_count` for a result of the pipeline.
    size_t *last_use;
} plan;

static inline bool slot_is_filled(const td_value *slot) {
    return slot->tensor.data || slot->literal || slot->word;
}

// Adds the next step, whose references may name the arguments and the steps so far.
TD_CHECKED bool plan_add_step(td_context *context, plan *work, const td_step_source *source);

// `reference` is what follows the `$`.
TD_CHECKED bool plan_resolve(td_context *context, const plan *work, const char *reference, size_t *slot);

TD_CHECKED bool plan_check_name(td_context *context, const char *role, const char *name);

bool plan_run(td_context *context, const td_node *node, td_tensor *results);

#endif
