// Running a graph. An empty slot, such as that of an optional result that was left out, is an absent
// argument.
#include "ops/core/bind.h"
#include "ops/graph/graph.h"

#include <string.h>

// Beyond this length a message gets no more inner steps put before it, so that its cause is not cut off.
#define LONG_MESSAGE 500

void graph_blame(td_error *error, const graph_origin *origin) {
    if (origin->inner) {
        graph_blame(error, origin->inner);
        if (strlen(error->message) > LONG_MESSAGE) {
            return;
        }
        td_error_prefix(error, "%s", origin->graph_name);
    }
    td_blame_step(error, origin->label);
}

static bool attach_to_series(graph_run *run, const graph_operand *operand, td_argument *argument) {
    td_values *values = &argument->values;
    if (!values->items && !(values->items = td_allocate(run->context, values->count, sizeof(td_value)))) {
        return false;
    }
    values->items[operand->place] = *graph_value_of(run, operand->value);
    values->items[operand->place].name = operand->name;
    argument->present = true;
    return true;
}

static bool attach(graph_run *run, const td_op *op, const graph_operand *operand) {
    const td_parameter *parameter = &op->parameters[operand->parameter];
    td_argument *argument = &run->arguments[operand->parameter];
    if (bind_takes_many(parameter)) {
        return attach_to_series(run, operand, argument);
    }
    const td_value *value = graph_value_of(run, operand->value);
    if (!td_value_is_filled(value)) {
        return true;
    }
    argument->present = true;
    argument->value = value;
    return parameter->kind == TD_TENSOR || bind_attribute(run->context, parameter, argument);
}

// A series of tensors may lose values at its end. The items of a list must all be there.
static bool check_series(td_context *context, const td_op *op, const td_parameter *series,
                         td_values *values) {
    while (!series->is_list && values->count > 1 && !td_value_is_filled(&values->items[values->count - 1])) {
        values->count--;
    }
    for (size_t i = 0; i < values->count; i++) {
        if (!td_value_is_filled(&values->items[i])) {
            return bind_refuse_missing(context, op, values->items[i].name);
        }
    }
    return true;
}

static bool check_present(graph_run *run, const graph_node *node) {
    for (size_t i = 0; i < node->parameter_count; i++) {
        const td_parameter *parameter = &node->op->parameters[i];
        td_argument *argument = &run->arguments[i];
        if (!argument->present && !parameter->optional && !parameter->fallback) {
            return bind_refuse_missing(run->context, node->op, argument->name);
        }
        if (parameter->kind == TD_TENSORS &&
            !check_series(run->context, node->op, parameter, &argument->values)) {
            return false;
        }
    }
    return true;
}

bool graph_bind_operands(graph_run *run, const graph_node *node) {
    for (size_t i = 0; i < node->parameter_count; i++) {
        const td_argument *bound = &node->arguments[i];
        memcpy(&run->arguments[i], bound,
               offsetof(td_argument, tensor) + td_tensor_used_size(&bound->tensor));
    }
    for (size_t i = 0; i < node->operand_count; i++) {
        if (!node->operands[i].is_bound && !attach(run, node->op, &node->operands[i])) {
            return false;
        }
    }
    return check_present(run, node) && bind_tensors(run->context, node->op, run->arguments);
}

static bool compute(graph_run *run, const graph_node *node, const td_node *bound) {
    memset(run->results, 0, node->result_count * sizeof *run->results);
    if (!node->view && !td_is_elementwise(node->op)) {
        return node->op->run(run->context, bound, run->results);
    }
    // The next node's binder may convert an untyped result, and so needs its elements.
    bool goes_on = node->is_chained && !bind_stays_untyped(bound, 0);
    bool added = node->view ? td_chain_add_move(run->context, &run->chain, bound, node->view, run->results)
                            : td_chain_add(run->context, &run->chain, bound, run->results);
    return added && (goes_on || td_chain_finish(run->context, &run->chain));
}

static bool run_op(graph_run *run, const graph_node *node) {
    const td_node bound = {node->op, run->arguments, node->result_count};
    if (!graph_bind_operands(run, node) || !compute(run, node, &bound)) {
        bind_blame_op(&run->context->error, node->op, run->arguments);
        return false;
    }
    for (size_t i = 0; i < node->result_count; i++) {
        td_value *slot = graph_result_slot(run, node, i);
        slot->tensor = run->results[i];
        slot->literal = NULL;
        slot->word = NULL;
        slot->untyped = bind_stays_untyped(&bound, i);
    }
    return true;
}

static bool pass_on(graph_run *run, const graph_node *node) {
    td_value *slot = graph_result_slot(run, node, 0);
    *slot = *graph_value_of(run, node->operands[0].value);
    if (node->kind == NODE_SIGNATURE) {
        const char *name = node->signature->is_result ? node->signature->name : node->operands[0].name;
        return graph_fit(run->context, node->signature, name, run->sizes + node->first_named_size, slot);
    }
    if (!td_value_is_filled(slot)) {
        *slot = *graph_value_of(run, node->operands[1].value);
    }
    return true;
}

bool graph_is_skipped(const graph_run *run, const graph_node *node) {
    for (size_t i = 0; node->is_optional && i < node->operand_count; i++) {
        if (!td_value_is_filled(graph_value_of(run, node->operands[i].value))) {
            return true;
        }
    }
    return false;
}

bool graph_run_node(graph_run *run, const graph_node *node) {
    if (node->fusion && !graph_try_fusion(run, node)) {
        return false;
    }
    if (run->fused_consumer) {
        graph_finish_fused(run, node);
        return true;
    }
    if (graph_is_skipped(run, node)) {
        for (size_t i = 0; i < node->result_count; i++) {
            *graph_result_slot(run, node, i) = (td_value){0};
        }
        return true;
    }
    td_context *context = run->context;
    td_scope scope = td_scope_open(context);
    if (!td_keep_going(context) || !(node->kind == NODE_OP ? run_op(run, node) : pass_on(run, node))) {
        graph_blame(&context->error, &node->origin);
        return false;
    }
    for (size_t i = 0; i < node->result_count; i++) {
        td_retain(graph_result_slot(run, node, i)->tensor.buffer);
    }
    td_scope_close(context, scope);
    return true;
}

bool graph_run_start(td_context *context, const td_graph *graph, size_t slot_count, graph_run *run) {
    size_t slots = slot_count * sizeof *run->slots;
    size_t arguments = graph->most_parameters * sizeof *run->arguments;
    size_t results = graph->most_results * sizeof *run->results;
    size_t sizes = graph->size_names.count * sizeof *run->sizes;
    // Each count is below 2^32, so the sum cannot overflow.
    char *memory = td_allocate(context, slots + arguments + results + sizes, 1);
    if (!memory) {
        return false;
    }
    run->context = context;
    run->graph = graph;
    run->slots = (td_value *)memory;
    run->arguments = (td_argument *)(memory + slots);
    run->results = (td_tensor *)(memory + slots + arguments);
    run->sizes = memset(memory + slots + arguments + results, 0, sizes);
    run->fused_consumer = NULL;
    td_chain_start(&run->chain);
    return true;
}

static void release_if_dead(const graph_run *run, td_id id, size_t position) {
    const graph_value *value = &run->graph->values.items[id];
    if (!value->constant && value->last_use <= position) {
        td_release(run->context, run->slots[value->slot].tensor.buffer);
        run->slots[value->slot].tensor.buffer = NULL;
    }
}

void graph_release_results(const graph_run *run, size_t at) {
    const graph_node *node = &run->graph->nodes.items[at];
    for (td_id i = 0; i < node->result_count; i++) {
        release_if_dead(run, node->first_result + i, at + 1);
    }
}

void graph_release_operands(const graph_run *run, size_t at) {
    const graph_node *node = &run->graph->nodes.items[at];
    for (size_t i = 0; i < node->operand_count; i++) {
        release_if_dead(run, node->operands[i].value, at + 1);
    }
}

void graph_take_arguments(const graph_run *run, const td_argument *arguments) {
    for (size_t i = 0; i < run->graph->argument_values.count; i++) {
        td_id id = run->graph->argument_values.items[i];
        td_value *slot = &run->slots[run->graph->values.items[id].slot];
        *slot = arguments[i].present ? *arguments[i].value : (td_value){0};
        td_retain(slot->tensor.buffer);
        release_if_dead(run, id, 0);
    }
}

bool graph_hand_over(const graph_run *run, td_tensor *results) {
    const td_graph *graph = run->graph;
    for (size_t i = 0; i < graph->result_values.count; i++) {
        td_value value = *graph_value_of(run, graph->result_values.items[i]);
        value.name = graph->results.items[i].name;
        if (td_value_is_filled(&value) && !td_value_read(run->context, &value, &results[i])) {
            return false;
        }
        td_retain(results[i].buffer);
        td_scope_adopt(run->context, results[i].buffer);
    }
    for (size_t i = 0; i < graph->result_values.count; i++) {
        release_if_dead(run, graph->result_values.items[i], SIZE_MAX);
    }
    return true;
}

bool graph_run_all(td_context *context, const td_node *node, td_tensor *results) {
    const td_graph *graph = node->op->data;
    graph_run run;
    if (!graph_run_start(context, graph, graph->slot_count, &run)) {
        return false;
    }
    graph_take_arguments(&run, node->arguments);
    for (size_t at = 0; at < graph->nodes.count; at++) {
        if (!graph_run_node(&run, &graph->nodes.items[at])) {
            return false;
        }
        graph_release_results(&run, at);
        graph_release_operands(&run, at);
    }
    return graph_hand_over(&run, results);
}
