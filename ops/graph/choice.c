// A step that owns two graphs, and runs the one that a condition chooses. Its op is in no registry.
#include "ops/graph/graph.h"

enum { CONDITION, CAPTURED };

typedef struct {
    td_op op;
    // For true, and for false. The values that the first captures come before those of the second.
    const td_graph *graphs[2];
    td_result results[];
} choice;

static const td_parameter parameters[] = {
    {.name = "condition", .kind = TD_TENSOR, .dtypes = TD_SET(TD_BOOL)},
    {.name = "x", .kind = TD_TENSORS, .dtypes = TD_ALL_DTYPES, .optional = true},
    {0},
};

static bool choose(td_context *context, const td_node *node, td_tensor *results) {
    const choice *self = node->op->data;
    const td_tensor *condition = &node->arguments[CONDITION].tensor;
    if (condition->count != 1) {
        return td_invalid(context, "`condition` has shape %s but must have one element",
                          td_tensor_shape_text(condition).text);
    }
    bool is_true = *(const uint8_t *)condition->data;
    const td_graph *chosen = self->graphs[!is_true];
    size_t first = is_true ? 0 : self->graphs[0]->argument_values.count;
    td_argument *arguments = td_allocate(context, chosen->argument_values.count, sizeof *arguments);
    for (size_t i = 0; arguments && i < chosen->argument_values.count; i++) {
        arguments[i].present = true;
        arguments[i].value = &node->arguments[CAPTURED].values.items[first + i];
    }
    return arguments &&
           graph_run_all(context, &(td_node){&chosen->op, arguments, node->result_count}, results);
}

td_id td_graph_capture(td_context *context, const td_graph *graph, td_branch *branch, td_id value) {
    const graph_value *outer = &graph->values.items[value];
    if (outer->constant) {
        return td_graph_add_constant(context, branch->graph, outer->constant);
    }
    td_id inner = td_graph_add_argument(context, branch->graph, &(td_parameter){.name = "x"}, NULL);
    if (!inner || !GRAPH_APPEND(context, branch->captured, value)) {
        return 0;
    }
    // It is no argument to the caller, so errors keep the name of the parameter that it feeds.
    branch->graph->values.items[inner] = (graph_value){.dtypes = outer->dtypes};
    return inner;
}

static choice *new_choice(td_context *context, const td_graph *first, const td_graph *second) {
    size_t count = first->result_values.count;
    choice *self = td_allocate_zeroed(context, 1, sizeof *self + (count + 1) * sizeof *self->results);
    if (!self) {
        return NULL;
    }
    self->op = (td_op){
        .name = "if", .parameters = parameters, .results = self->results, .run = choose, .data = self};
    self->graphs[0] = first;
    self->graphs[1] = second;
    for (size_t i = 0; i < count; i++) {
        td_dtype_set one = first->results.items[i].dtypes, other = second->results.items[i].dtypes;
        self->results[i] = (td_result){.name = "y", .dtypes = one && other ? one | other : TD_ALL_DTYPES};
    }
    return self;
}

td_id td_graph_add_choice(td_context *context, td_graph *graph, td_id condition, const td_branch branches[2],
                          td_label label) {
    const choice *self = new_choice(context, branches[0].graph, branches[1].graph);
    size_t first_count = branches[0].captured.count, count = first_count + branches[1].captured.count;
    graph_operand *operands = self ? td_allocate(context, count + 1, sizeof *operands) : NULL;
    if (!operands) {
        return 0;
    }
    operands[count] = (graph_operand){.value = condition, .parameter = CONDITION, .name = "condition"};
    for (size_t i = 0; i < count; i++) {
        td_id value =
            i < first_count ? branches[0].captured.items[i] : branches[1].captured.items[i - first_count];
        operands[i] =
            (graph_operand){.value = value, .parameter = CAPTURED, .place = (uint32_t)i, .name = "x"};
    }
    graph->step_count += 1 + branches[0].graph->step_count + branches[1].graph->step_count;
    return graph_add_node(context, graph,
                          (graph_node){.kind = NODE_OP,
                                       .op = &self->op,
                                       .operands = operands,
                                       .operand_count = count + 1,
                                       .result_count = branches[0].graph->result_values.count,
                                       .origin = {.label = label}});
}
