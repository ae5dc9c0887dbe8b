// A step that runs another graph becomes a copy of that graph's nodes, so the planner sees across it.
#include "ops/graph/graph.h"

typedef struct {
    td_context *context;
    td_graph *graph;
    const td_graph *inner;
    td_label label;
    size_t first_named_size;
    // For each value of the inner graph, its number in the outer one, or 0 if it has none yet.
    td_id *outer_values;
} inlining;

// A constant or an absent argument gets its number at its first use.
static td_id outer_value(const inlining *copy, td_id inner_value) {
    td_id *outer = &copy->outer_values[inner_value];
    if (!*outer) {
        const td_value *constant = copy->inner->values.items[inner_value].constant;
        *outer = td_graph_add_constant(copy->context, copy->graph, constant ? constant : &(td_value){0});
    }
    return *outer;
}

static graph_operand *copy_operands(const inlining *copy, const graph_node *node) {
    graph_operand *operands = td_allocate(copy->context, node->operand_count, sizeof *operands);
    for (size_t i = 0; operands && i < node->operand_count; i++) {
        operands[i] = node->operands[i];
        operands[i].is_bound = false;
        operands[i].value = outer_value(copy, node->operands[i].value);
        if (!operands[i].value) {
            return NULL;
        }
    }
    return operands;
}

static td_id add_copy(const inlining *copy, const graph_node *node) {
    switch (node->kind) {
    case NODE_DEFAULT:
        return graph_add_default(copy->context, copy->graph, node, node->operands[0].value,
                                 node->operands[1].value);
    case NODE_SIGNATURE:
        return graph_add_signature(copy->context, copy->graph, node, node->operands[0].value);
    default:
        return graph_add_node(copy->context, copy->graph, *node);
    }
}

static bool copy_node(const inlining *copy, const graph_node *original) {
    graph_node node = *original;
    node.operands = copy_operands(copy, original);
    node.fusion = NULL;
    node.first_named_size += copy->first_named_size;
    node.origin = (graph_origin){copy->label, copy->inner->op.name, &original->origin};
    td_id first = node.operands ? add_copy(copy, &node) : 0;
    if (!first) {
        node.origin.label = (td_label){0}; // The reader puts this step's label before the error.
        graph_blame(&copy->context->error, &node.origin);
        return false;
    }
    for (td_id i = 0; i < original->result_count; i++) {
        copy->outer_values[original->first_result + i] = first + i;
    }
    return true;
}

static bool copy_graph(const inlining *copy, td_links results) {
    const td_graph *inner = copy->inner;
    for (size_t i = 0; i < inner->size_names.count; i++) {
        if (!GRAPH_APPEND(copy->context, copy->graph->size_names, NULL)) {
            return false;
        }
    }
    for (size_t i = 0; i < inner->nodes.count; i++) {
        if (!copy_node(copy, &inner->nodes.items[i])) {
            return false;
        }
    }
    for (size_t i = 0; i < results.count; i++) {
        results.items[i].value = outer_value(copy, inner->result_values.items[i]);
        if (!results.items[i].value) {
            return false;
        }
    }
    return true;
}

bool graph_inline(td_context *context, td_graph *graph, const td_step *step, const graph_operand *operands,
                  td_links results) {
    const td_graph *inner = step->op->data;
    inlining copy = {context,
                     graph,
                     inner,
                     step->label,
                     graph->size_names.count,
                     td_allocate_zeroed(context, inner->values.count, sizeof(td_id))};
    if (!copy.outer_values) {
        return false;
    }
    for (size_t i = 0; i < step->inputs.count; i++) {
        copy.outer_values[inner->argument_values.items[operands[i].parameter]] = operands[i].value;
    }
    bool copied = copy_graph(&copy, results);
    td_free(context, copy.outer_values);
    return copied;
}
