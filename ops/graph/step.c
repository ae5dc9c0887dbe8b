// Where names end: a step's inputs are matched with its op's parameters, and become a node's operands.
#include "ops/core/bind.h"
#include "ops/graph/graph.h"

void td_blame_step(td_error *error, td_label label) {
    if (label.name) {
        td_error_prefix(error, "step \"%.64s\"", label.name);
    } else if (label.number > 0) {
        td_error_prefix(error, "step %zu", label.number);
    }
    if (label.hint && error->code == TD_INVALID_ARGUMENT) {
        td_error_append(error, "; %s", label.hint);
    }
}

// The inputs as the binder takes them. Only the constants are filled.
static bool list_inputs(td_context *context, const td_graph *graph, td_links links, td_values *inputs) {
    for (size_t i = 0; i < links.count; i++) {
        td_value *input = td_values_add(context, inputs, links.items[i].name);
        if (!input) {
            return false;
        }
        const td_value *constant = graph->values.items[links.items[i].value].constant;
        if (constant) {
            *input = *constant;
            input->name = links.items[i].name;
        }
    }
    return true;
}

static bool ask_op_for_names(td_context *context, const td_op *op, td_argument *arguments, td_values *names) {
    for (size_t i = 0; op->parameters[i].name; i++) {
        bool is_known = !arguments[i].present || td_value_is_filled(arguments[i].value);
        if (is_known && !bind_attribute(context, &op->parameters[i], &arguments[i])) {
            return false;
        }
    }
    return op->name_results(context, arguments, names);
}

static bool name_results(td_context *context, const td_step *step, td_argument *arguments,
                         td_links *results) {
    const td_op *op = step->op;
    td_values names = {0};
    if (op->name_results && step->result_count == 0 && !ask_op_for_names(context, op, arguments, &names)) {
        return false;
    }
    results->count = op->name_results ? TD_MAX(step->result_count, names.count) : td_op_result_count(op);
    results->items = td_allocate(context, results->count, sizeof *results->items);
    for (size_t i = 0; results->items && i < results->count; i++) {
        results->items[i].name =
            names.count ? names.items[i].name : op->results[op->name_results ? 0 : i].name;
    }
    return results->items != NULL;
}

static bool check_names(td_context *context, const td_graph *graph, const td_step *step, td_links *results) {
    td_scope scope = td_scope_open(context);
    td_values inputs = {0};
    td_argument *arguments = td_allocate_zeroed(context, td_op_parameter_count(step->op), sizeof *arguments);
    if (!arguments || !list_inputs(context, graph, step->inputs, &inputs) ||
        !bind_names(context, step->op, &inputs, arguments) ||
        !name_results(context, step, arguments, results)) {
        bind_blame_op(&context->error, step->op, arguments);
        return false;
    }
    td_scope_close_keeping(context, scope, results->items);
    return true;
}

static graph_operand *link_operands(td_context *context, const td_step *step) {
    graph_operand *operands = td_allocate(context, step->inputs.count, sizeof *operands);
    for (size_t i = 0; operands && i < step->inputs.count; i++) {
        td_link input = step->inputs.items[i];
        const td_parameter *parameter = td_op_parameter(step->op, input.name);
        size_t place = parameter->kind == TD_TENSORS ? bind_place_in_series(parameter, input.name) : i;
        operands[i] = (graph_operand){.value = input.value,
                                      .parameter = (uint32_t)(parameter - step->op->parameters),
                                      .place = (uint32_t)place,
                                      .name = input.name};
    }
    return operands;
}

bool td_graph_add_step(td_context *context, td_graph *graph, const td_step *step, td_links *results) {
    const td_graph *inner = step->op->run == graph_run_all ? step->op->data : NULL;
    if (inner && step->is_optional) {
        return td_invalid(context,
                          "a step that calls a pipeline cannot be optional, but that pipeline's steps can");
    }
    graph->step_count += inner ? inner->step_count : 1;
    if (graph->step_count > graph->max_steps) {
        return td_invalid(context,
                          "there are more than %zu steps, with those of the pipelines that are called",
                          graph->max_steps);
    }
    graph_operand *operands =
        check_names(context, graph, step, results) ? link_operands(context, step) : NULL;
    if (!operands) {
        return false;
    }
    if (inner) {
        return graph_inline(context, graph, step, operands, *results);
    }
    td_id first = graph_add_node(context, graph,
                                 (graph_node){.kind = NODE_OP,
                                              .op = step->op,
                                              .operands = operands,
                                              .operand_count = step->inputs.count,
                                              .result_count = results->count,
                                              .origin = {.label = step->label},
                                              .is_optional = step->is_optional});
    for (size_t i = 0; i < results->count; i++) {
        results->items[i].value = first + (td_id)i;
    }
    return first != 0;
}
