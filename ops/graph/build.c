// Values and nodes by number: the part of the builder that no longer knows names.
#include "ops/core/bind.h"
#include "ops/graph/graph.h"

#define FIRST_CAPACITY 4

void *graph_reserve(td_context *context, void *items, size_t count, size_t *capacity, size_t item_size) {
    if (count < *capacity) {
        return items;
    }
    if (count > UINT32_MAX / 2) {
        td_error_set(&context->error, TD_TOO_LARGE, "the graph has more than %zu values", count);
        return NULL;
    }
    *capacity = count ? 2 * count : FIRST_CAPACITY;
    return items ? td_resize(context, items, *capacity, item_size)
                 : td_allocate(context, *capacity, item_size);
}

td_graph *td_graph_new(td_context *context, const char *name, size_t max_steps) {
    td_graph *graph = td_allocate_zeroed(context, 1, sizeof *graph);
    if (!graph || !GRAPH_APPEND(context, graph->values, (graph_value){0})) {
        return NULL;
    }
    graph->op = (td_op){.name = name, .run = graph_run_all, .data = graph};
    graph->max_steps = max_steps;
    return graph;
}

static td_id add_value(td_context *context, td_graph *graph, graph_value value) {
    return GRAPH_APPEND(context, graph->values, value) ? (td_id)graph->values.count - 1 : 0;
}

td_id td_graph_add_constant(td_context *context, td_graph *graph, const td_value *constant) {
    td_value *copy = td_allocate(context, 1, sizeof *copy);
    if (!copy) {
        return 0;
    }
    *copy = *constant;
    bool is_typed = constant->tensor.data && !td_value_is_untyped(constant);
    return add_value(
        context, graph,
        (graph_value){.constant = copy, .dtypes = is_typed ? TD_SET(constant->tensor.dtype) : 0});
}

const td_value *td_graph_constant(const td_graph *graph, td_id value) {
    return graph->values.items[value].constant;
}

bool graph_bind_constant(td_context *context, const td_graph *graph, graph_node *node,
                         graph_operand *operand) {
    const td_parameter *parameter = &node->op->parameters[operand->parameter];
    const td_value *constant = graph->values.items[operand->value].constant;
    if (operand->is_bound || !constant || !td_value_is_filled(constant) || !bind_is_attribute(parameter)) {
        return true;
    }
    td_argument bound = {.present = true, .name = operand->name, .value = constant};
    if (!bind_attribute(context, parameter, &bound)) {
        return false;
    }
    node->arguments[operand->parameter] = bound;
    operand->is_bound = true;
    return true;
}

// Every attribute starts with its default, which also serves a run in which its operand is absent.
static bool bind_once(td_context *context, const td_graph *graph, graph_node *node) {
    const td_parameter *parameters = node->op->parameters;
    node->parameter_count = td_op_parameter_count(node->op);
    node->arguments = td_allocate_zeroed(context, node->parameter_count, sizeof *node->arguments);
    for (size_t i = 0; node->arguments && i < node->parameter_count; i++) {
        node->arguments[i].name = parameters[i].name;
        if (!bind_attribute(context, &parameters[i], &node->arguments[i])) {
            return false;
        }
    }
    for (size_t i = 0; node->arguments && i < node->operand_count; i++) {
        graph_operand *operand = &node->operands[i];
        td_argument *argument = &node->arguments[operand->parameter];
        argument->name = operand->name;
        argument->values.count += bind_takes_many(&parameters[operand->parameter]);
        if (!graph_bind_constant(context, graph, node, operand)) {
            bind_blame_op(&context->error, node->op, NULL);
            return false;
        }
    }
    return node->arguments != NULL;
}

// Errors then use the graph's name for an operand, and descriptions can say what an argument is for.
static void note_arguments(td_graph *graph, graph_node *node) {
    for (size_t i = 0; i < node->operand_count; i++) {
        graph_operand *operand = &node->operands[i];
        uint32_t position = graph->values.items[operand->value].argument;
        if (position == 0) {
            continue;
        }
        td_parameter *argument = &graph->parameters.items[position - 1];
        operand->name = argument->name;
        if (node->kind == NODE_OP && !argument->feeds) {
            argument->feeds = &node->op->parameters[operand->parameter];
        }
    }
}

td_id graph_add_node(td_context *context, td_graph *graph, graph_node node) {
    note_arguments(graph, &node);
    if (!td_keep_going(context) || (node.kind == NODE_OP && !bind_once(context, graph, &node))) {
        return 0;
    }
    if (graph_model_of(&node) && !graph_note_model(context, graph, graph_model_of(&node))) {
        return 0;
    }
    node.first_result = (td_id)graph->values.count;
    for (size_t i = 0; i < node.result_count; i++) {
        graph_value result = {.dtypes = graph_infer_dtypes(graph, &node, i)};
        if (node.kind != NODE_OP) {
            result.argument = graph->values.items[node.operands->value].argument;
        }
        if (!add_value(context, graph, result)) {
            return 0;
        }
    }
    graph->most_parameters = TD_MAX(graph->most_parameters, node.parameter_count);
    graph->most_results = TD_MAX(graph->most_results, node.result_count);
    return GRAPH_APPEND(context, graph->nodes, node) ? node.first_result : 0;
}

td_id graph_add_default(td_context *context, td_graph *graph, const graph_node *pattern, td_id value,
                        td_id fallback) {
    const td_value *constant = graph->values.items[value].constant;
    if (constant) {
        return td_value_is_filled(constant) ? value : fallback;
    }
    graph_operand *operands = td_allocate(context, 2, sizeof *operands);
    if (!operands) {
        return 0;
    }
    operands[0] = (graph_operand){.value = value};
    operands[1] = (graph_operand){.value = fallback};
    return graph_add_node(context, graph,
                          (graph_node){.kind = NODE_DEFAULT,
                                       .operands = operands,
                                       .operand_count = 2,
                                       .result_count = 1,
                                       .origin = pattern->origin});
}

td_id td_graph_add_argument(td_context *context, td_graph *graph, const td_parameter *declared,
                            const td_value *fallback_value) {
    if (graph->parameters.count == TD_MAX_VALUES) {
        td_error_set(&context->error, TD_INVALID_ARGUMENT, "there are more than %d arguments", TD_MAX_VALUES);
        return 0;
    }
    td_parameter parameter = *declared;
    parameter.kind = TD_UNBOUND;
    td_id value = add_value(context, graph, (graph_value){.argument = (uint32_t)graph->parameters.count + 1});
    if (!value || !GRAPH_APPEND(context, graph->parameters, parameter) ||
        !GRAPH_APPEND(context, graph->argument_values, value)) {
        return 0;
    }
    graph_node check = {0};
    const graph_signature signature = {.name = declared->name,
                                       .is_image = declared->takes_images,
                                       .dtypes = declared->dtypes,
                                       .shape = declared->shape};
    if (!graph_declare(context, graph, signature, &check)) {
        return 0;
    }
    if (fallback_value) {
        td_value fitted = *fallback_value;
        if (check.signature && !graph_fit(context, check.signature, declared->name, NULL, &fitted)) {
            td_error_prefix(&context->error, "defaults");
            return 0;
        }
        td_id fallback = td_graph_add_constant(context, graph, &fitted);
        value = fallback ? graph_add_default(context, graph, &check, value, fallback) : 0;
    }
    return value && check.signature ? graph_add_signature(context, graph, &check, value) : value;
}

bool td_graph_add_result(td_context *context, td_graph *graph, const td_result *declared, td_id value) {
    if (graph->results.count == TD_MAX_VALUES) {
        return td_invalid(context, "there are more than %d results", TD_MAX_VALUES);
    }
    td_result result = *declared;
    result.dtypes = declared->dtypes ? declared->dtypes : graph->values.items[value].dtypes;
    return GRAPH_APPEND(context, graph->results, result) &&
           GRAPH_APPEND(context, graph->result_values, value);
}
