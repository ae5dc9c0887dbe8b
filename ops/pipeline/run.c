// Running a plan. A slot that is empty, such as an optional result that was left out, is an absent argument.
#include "ops/core/bind.h"
#include "ops/elementwise/chain.h"
#include "ops/pipeline/plan.h"

#include <string.h>

typedef struct {
    const td_op *op;
    td_chain *chain;
    bool ends_chain;
} chained_step;

static bool run_chained(td_context *context, const td_node *wrapped, td_tensor *results) {
    const chained_step *step = wrapped->op->data;
    td_node node = {step->op, wrapped->arguments, 1};
    // The next step's binder may convert an untyped result, and so needs its elements.
    bool ends_chain = step->ends_chain || bind_stays_untyped(&node, 0);
    return td_chain_add(context, step->chain, &node, results) &&
           (!ends_chain || td_chain_finish(context, step->chain));
}

static bool call_step(td_context *context, const plan_step *step, td_chain *chain, const td_values *inputs,
                      td_values *results) {
    if (!td_is_elementwise(step->op)) {
        return td_op_call(context, step->op, inputs, results);
    }
    td_op chained = *step->op;
    chained.run = run_chained;
    chained.data = &(chained_step){step->op, chain, !step->is_chained};
    return td_op_call(context, &chained, inputs, results);
}

static bool gather_inputs(td_context *context, const td_value *slots, plan_links links, td_values *inputs) {
    for (size_t i = 0; i < links.count; i++) {
        const td_value *slot = &slots[links.items[i].slot];
        if (!slot_is_filled(slot)) {
            continue;
        }
        td_value *input = td_values_add(context, inputs, links.items[i].name);
        if (!input) {
            return false;
        }
        *input = *slot;
        input->name = links.items[i].name;
    }
    return true;
}

static void free_if_dead(td_context *context, const plan *work, td_value *slots, size_t slot, size_t step) {
    if (work->last_use[slot] == step) {
        td_release(context, slots[slot].tensor.buffer);
        slots[slot].tensor.buffer = NULL;
    }
}

static bool run_step(td_context *context, const plan *work, td_value *slots, td_chain *chain, size_t at) {
    const plan_step *step = &work->steps[at];
    td_scope scope = td_scope_open(context);
    td_values inputs = {0}, results = {0};
    if (!td_keep_going(context) || !gather_inputs(context, slots, step->inputs, &inputs) ||
        !call_step(context, step, chain, &inputs, &results)) {
        td_pipeline_blame_step(context, step->name, at);
        return false;
    }
    // The results come in the order of their slots, with gaps where one was left out.
    for (size_t slot = step->first_result, taken = 0; taken < results.count; slot++) {
        if (strcmp(slots[slot].name, results.items[taken].name) == 0) {
            slots[slot] = results.items[taken++];
            free_if_dead(context, work, slots, slot, at);
        }
    }
    td_scope_close(context, scope);
    for (size_t i = 0; i < step->inputs.count; i++) {
        free_if_dead(context, work, slots, step->inputs.items[i].slot, at);
    }
    return true;
}

static bool hand_over(td_context *context, const plan *work, const td_value *slots, td_tensor *results) {
    for (size_t slot = 0; slot < work->slots.count; slot++) {
        if (work->last_use[slot] == work->step_count) {
            td_scope_adopt(context, slots[slot].tensor.buffer);
        }
    }
    for (size_t i = 0; i < work->results.count; i++) {
        const td_value *slot = &slots[work->results.items[i].slot];
        if (slot_is_filled(slot) && !td_value_read(context, slot, &results[i])) {
            return false;
        }
    }
    return true;
}

bool plan_run(td_context *context, const td_node *node, td_tensor *results) {
    const plan *work = node->op->data;
    const td_argument *arguments = node->arguments;
    td_value *slots = td_allocate(context, work->slots.count, sizeof *slots);
    if (!slots) {
        return false;
    }
    for (size_t slot = 0; slot < work->slots.count; slot++) {
        bool is_given = slot < work->argument_count && arguments[slot].present;
        slots[slot] = is_given ? *arguments[slot].value : work->slots.items[slot];
    }
    td_chain chain;
    td_chain_start(&chain);
    for (size_t at = 0; at < work->step_count; at++) {
        if (!run_step(context, work, slots, &chain, at)) {
            return false;
        }
    }
    return hand_over(context, work, slots, results);
}
