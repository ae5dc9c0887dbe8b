// From a built graph to an op: when each value dies, which slot holds it, and which nodes run as one pass.
#include "ops/graph/graph.h"

// The graph's results count as used by a node after the last.
void graph_find_last_uses(td_graph *graph) {
    graph_value *values = graph->values.items;
    for (size_t i = 0; i < graph->values.count; i++) {
        values[i].last_use = 0;
    }
    for (size_t at = 0; at < graph->nodes.count; at++) {
        const graph_node *node = &graph->nodes.items[at];
        for (size_t i = 0; i < node->operand_count; i++) {
            values[node->operands[i].value].last_use = (uint32_t)at + 1;
        }
    }
    for (size_t i = 0; i < graph->result_values.count; i++) {
        values[graph->result_values.items[i]].last_use = (uint32_t)graph->nodes.count + 1;
    }
}

typedef struct {
    td_graph *graph;
    uint32_t *free_slots;
    size_t free_count;
    bool *is_free;
} slot_pool;

static void take_slot(slot_pool *pool, td_id value) {
    uint32_t slot =
        pool->free_count ? pool->free_slots[--pool->free_count] : (uint32_t)pool->graph->slot_count++;
    pool->is_free[slot] = false;
    pool->graph->values.items[value].slot = slot;
}

static void free_slot_if_dead(slot_pool *pool, td_id id, size_t position) {
    const graph_value *value = &pool->graph->values.items[id];
    if (!value->constant && value->last_use <= position && !pool->is_free[value->slot]) {
        pool->is_free[value->slot] = true;
        pool->free_slots[pool->free_count++] = value->slot;
    }
}

// Slots are reused, so a run's memory follows the values that are alive together and not the number of steps.
static bool assign_slots(td_context *context, td_graph *graph) {
    td_scope scope = td_scope_open(context);
    slot_pool pool = {.graph = graph,
                      .free_slots = td_allocate(context, graph->values.count, sizeof(uint32_t))};
    pool.is_free = pool.free_slots ? td_allocate(context, graph->values.count, sizeof(bool)) : NULL;
    if (!pool.is_free) {
        return false;
    }
    for (size_t i = 0; i < graph->argument_values.count; i++) {
        take_slot(&pool, graph->argument_values.items[i]);
    }
    for (size_t at = 0; at < graph->nodes.count; at++) {
        const graph_node *node = &graph->nodes.items[at];
        for (td_id i = 0; i < node->result_count; i++) {
            take_slot(&pool, node->first_result + i);
        }
        for (td_id i = 0; i < node->result_count; i++) {
            free_slot_if_dead(&pool, node->first_result + i, at + 1);
        }
        for (size_t i = 0; i < node->operand_count; i++) {
            free_slot_if_dead(&pool, node->operands[i].value, at + 1);
        }
    }
    td_scope_close(context, scope);
    return true;
}

extern const td_op td_op_slice, td_op_transpose;

// A node that may be skipped could leave a pass unfinished.
static bool can_continue_chain(const graph_node *node) {
    return node->kind == NODE_OP && !node->is_optional && !node->fusion &&
           (td_is_elementwise(node->op) || node->op == &td_op_transpose);
}

static bool can_start_chain(const graph_node *node) {
    return can_continue_chain(node) ||
           (node->kind == NODE_OP && !node->is_optional && !node->fusion && node->op == &td_op_slice);
}

static td_view_fn *view_of(const td_op *op) {
    if (op == &td_op_slice) {
        return td_slice_view;
    }
    return op == &td_op_transpose ? td_transpose_view : NULL;
}

// The binder reads the elements of other arguments, to convert them.
static bool only_loop_reads(const graph_node *node, td_id value) {
    for (size_t i = 0; i < node->operand_count; i++) {
        const td_parameter *parameter = &node->op->parameters[node->operands[i].parameter];
        bool is_loop_operand = parameter->kind == TD_TENSOR &&
                               (parameter->typing == TD_OWN_DTYPE || parameter->typing == TD_SHARED_DTYPE);
        if (node->operands[i].value == value && !is_loop_operand) {
            return false;
        }
    }
    return true;
}

static void find_chains(td_graph *graph) {
    for (size_t at = 0; at < graph->nodes.count; at++) {
        graph_node *node = &graph->nodes.items[at];
        node->is_chained = at + 1 < graph->nodes.count && can_start_chain(node) &&
                           can_continue_chain(node + 1) &&
                           graph->values.items[node->first_result].last_use == at + 2 &&
                           only_loop_reads(node + 1, node->first_result);
        node->view = node->is_chained || (at > 0 && node[-1].is_chained) ? view_of(node->op) : NULL;
    }
}

// The descriptor's lists end in an entry with no name.
static bool describe(td_context *context, td_graph *graph) {
    if (!GRAPH_APPEND(context, graph->parameters, (td_parameter){0}) ||
        !GRAPH_APPEND(context, graph->results, (td_result){0})) {
        return false;
    }
    graph->op.parameters = graph->parameters.items;
    graph->op.results = graph->results.items;
    return true;
}

td_op *td_graph_plan(td_context *context, td_graph *graph, bool is_shared) {
    if (is_shared && !(graph_fold(context, graph) && graph_share_constants(context, graph))) {
        return NULL;
    }
    graph_find_last_uses(graph);
    graph_find_fusions(graph);
    find_chains(graph);
    if (is_shared && !graph_prepare_fusions(context, graph)) {
        return NULL;
    }
    return assign_slots(context, graph) && describe(context, graph) ? &graph->op : NULL;
}
