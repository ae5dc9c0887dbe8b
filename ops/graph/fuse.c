// A producer, the nodes that only pass its result on, and the consumer run as one where a rule fits. The
// attempt works on a copy of the slots, so that the nodes can still run one by one if it is given up.
#include "ops/core/bind.h"
#include "ops/graph/graph.h"

#include <string.h>

extern const td_fusion td_fuse_resize_extreme, td_fuse_matmul_top_k, td_fuse_decode_resize;

static const td_fusion *const rules[] = {&td_fuse_resize_extreme, &td_fuse_matmul_top_k,
                                         &td_fuse_decode_resize, NULL};

extern const td_op td_op_identity, td_op_reshape, td_op_squeeze, td_op_unsqueeze;

static bool gives_view(const td_op *op) {
    return op == &td_op_identity || op == &td_op_reshape || op == &td_op_squeeze || op == &td_op_unsqueeze;
}

static bool may_pass_on(const graph_node *node) {
    if (node->kind == NODE_SIGNATURE) {
        return !node->signature->is_image;
    }
    return node->kind == NODE_OP && node->result_count == 1 &&
           (gives_view(node->op) || node->op == td_op_find("cast"));
}

// Whether the next node alone reads the first result of the node at this index, and as its first argument.
static bool feeds_only_next(const td_graph *graph, size_t at) {
    td_id value = graph->nodes.items[at].first_result;
    if (at + 1 == graph->nodes.count || graph->values.items[value].last_use != at + 2) {
        return false;
    }
    const graph_node *next = &graph->nodes.items[at + 1];
    for (size_t i = 0; i < next->operand_count; i++) {
        if ((next->operands[i].value == value) != (next->operands[i].parameter == 0)) {
            return false;
        }
    }
    return !next->is_optional;
}

static const td_fusion *rule_for(const graph_node *producer, const graph_node *consumer) {
    for (const td_fusion *const *rule = rules; *rule && consumer->kind == NODE_OP; rule++) {
        if ((*rule)->producer == producer->op &&
            ((*rule)->consumers[0] == consumer->op || (*rule)->consumers[1] == consumer->op)) {
            return *rule;
        }
    }
    return NULL;
}

void graph_find_fusions(td_graph *graph) {
    for (size_t at = 0; at < graph->nodes.count; at++) {
        graph_node *node = &graph->nodes.items[at];
        node->fusion = NULL;
        if (node->kind != NODE_OP || node->is_optional || may_pass_on(node)) {
            continue;
        }
        for (size_t step = 1; !node->fusion && feeds_only_next(graph, at + step - 1); step++) {
            node->fusion = rule_for(node, node + step);
            node->steps_to_consumer = step;
            if (!may_pass_on(node + step)) {
                break;
            }
        }
    }
}

static void list_constants(const td_graph *graph, const graph_node *node, td_argument *arguments) {
    for (size_t i = 0; i < node->parameter_count; i++) {
        arguments[i] = node->arguments[i];
        arguments[i].present = node->op->parameters[i].kind != TD_TENSOR;
    }
    for (const graph_operand *operand = node->operands; operand < node->operands + node->operand_count;
         operand++) {
        const td_value *constant = graph->values.items[operand->value].constant;
        td_argument *argument = &arguments[operand->parameter];
        argument->present = operand->is_bound;
        if (node->op->parameters[operand->parameter].kind == TD_TENSOR && constant && constant->tensor.data &&
            !td_value_is_untyped(constant)) {
            argument->present = true;
            argument->tensor = constant->tensor;
        }
    }
}

// A rule also works unprepared, so a graph is still served where there is no room for that.
static bool prepare(td_context *context, const td_graph *graph, graph_node *node) {
    td_scope scope = td_scope_open(context);
    td_argument *arguments = td_allocate(context, node->parameter_count, sizeof *arguments);
    if (!arguments) {
        return false;
    }
    list_constants(graph, node, arguments);
    node->prepared = node->fusion->prepare(context, arguments);
    td_free(context, arguments);
    if (!node->prepared) {
        td_scope_close(context, scope);
    }
    if (context->error.code == TD_TOO_LARGE) {
        context->error.code = TD_OK;
    }
    return context->error.code == TD_OK;
}

bool graph_prepare_fusions(td_context *context, td_graph *graph) {
    for (size_t at = 0; at < graph->nodes.count; at++) {
        graph_node *node = &graph->nodes.items[at];
        if (node->fusion && node->fusion->prepare && !node->prepared && !prepare(context, graph, node)) {
            return false;
        }
    }
    return true;
}

static bool bind(graph_run *trial, const graph_node *node, td_node *bound) {
    td_argument *arguments = td_allocate(trial->context, node->parameter_count, sizeof *arguments);
    *bound = (td_node){node->op, arguments, node->result_count};
    trial->arguments = arguments;
    return arguments && graph_bind_operands(trial, node);
}

// `value` has a dtype and a shape, but no elements.
static bool pass_through(graph_run *trial, const graph_node *node, td_value *value) {
    if (node->kind == NODE_SIGNATURE) {
        const char *name = node->signature->is_result ? node->signature->name : node->operands[0].name;
        return graph_fit(trial->context, node->signature, name, trial->sizes + node->first_named_size, value);
    }
    td_node bound;
    if (!bind(trial, node, &bound)) {
        return false;
    }
    if (!gives_view(node->op)) {
        return bound.arguments[td_op_parameter(node->op, "to") - node->op->parameters].integer ==
               value->tensor.dtype;
    }
    *value = (td_value){0};
    return node->op->run(trial->context, &bound, &value->tensor);
}

static bool run_as_one(const graph_run *run, const graph_node *producer) {
    static max_align_t no_elements;
    td_context *context = run->context;
    const graph_node *consumer = producer + producer->steps_to_consumer;
    graph_run trial = *run;
    trial.slots = td_allocate(context, run->graph->slot_count, sizeof *trial.slots);
    if (!trial.slots) {
        return false;
    }
    memcpy(trial.slots, run->slots, run->graph->slot_count * sizeof *trial.slots);
    td_node first, last;
    td_value value = {0};
    void *state;
    if (!bind(&trial, producer, &first) ||
        !producer->fusion->describe(context, &first, producer->prepared, &state, &value.tensor)) {
        return false;
    }
    value.tensor.data = &no_elements;
    for (const graph_node *node = producer; node < consumer; node++) {
        if (node > producer && !pass_through(&trial, node, &value)) {
            return false;
        }
        *graph_result_slot(&trial, node, 0) = value;
    }
    memset(run->results, 0, consumer->result_count * sizeof *run->results);
    return bind(&trial, consumer, &last) && producer->fusion->run(context, state, &last, run->results);
}

bool graph_try_fusion(graph_run *run, const graph_node *producer) {
    td_context *context = run->context;
    const graph_node *consumer = producer + producer->steps_to_consumer;
    td_scope scope = td_scope_open(context);
    if (run_as_one(run, producer)) {
        run->fused_consumer = consumer;
        for (size_t i = 0; i < consumer->result_count; i++) {
            td_retain(run->results[i].buffer);
        }
    }
    td_code code = context->error.code;
    if (code != TD_OK && code != TD_INVALID_ARGUMENT && code != TD_MALFORMED_BODY && code != TD_TOO_LARGE) {
        graph_blame(&context->error, &producer->origin);
        return false;
    }
    // The separate steps find such a fault again, and say which of them has it.
    context->error.code = TD_OK;
    td_scope_close(context, scope);
    return true;
}

void graph_finish_fused(graph_run *run, const graph_node *node) {
    bool is_consumer = node == run->fused_consumer;
    for (size_t i = 0; i < node->result_count; i++) {
        *graph_result_slot(run, node, i) =
            is_consumer ? (td_value){.tensor = run->results[i]} : (td_value){0};
    }
    if (is_consumer) {
        run->fused_consumer = NULL;
    }
}
