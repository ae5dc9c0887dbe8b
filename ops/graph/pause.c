// A run that pauses at the steps of models.
#include "ops/core/bind.h"
#include "ops/graph/graph.h"

#include <string.h>

struct td_run {
    graph_run run;
    // The index of the next node, or of the one that is paused.
    size_t at;
    // Each one's buffer is retained.
    td_values asked;
};

// Only td_run_advance can get past such a step.
bool graph_refuse_model(td_context *context, const td_node *node, td_tensor *results) {
    (void)node, (void)results;
    return td_invalid(context, "a model cannot be called from here");
}

const td_op *td_model_op(td_context *context, const td_model *model) {
    static const td_parameter parameters[] = {
        {.name = "x", .kind = TD_ANYTHING, .dtypes = TD_ALL_DTYPES, .optional = true}, {0}};
    size_t count = TD_MAX(model->outputs.count, 1);
    struct {
        td_op op;
        td_result results[];
    } *self = td_allocate_zeroed(context, 1, sizeof *self + (count + 1) * sizeof *self->results);
    if (!self) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        self->results[i] = (td_result){.name = model->outputs.count ? model->outputs.items[i].name : "y",
                                       .dtypes = TD_ALL_DTYPES};
    }
    self->op = (td_op){.name = model->name,
                       .parameters = parameters,
                       .results = self->results,
                       .run = graph_refuse_model,
                       .data = model};
    return &self->op;
}

bool graph_note_model(td_context *context, td_graph *graph, const td_model *model) {
    for (size_t i = 0; i < graph->models.count; i++) {
        const td_model *known = graph->models.items[i];
        if (strcmp(known->name, model->name) == 0 &&
            strcmp(known->version ? known->version : "", model->version ? model->version : "") == 0) {
            return true;
        }
    }
    return GRAPH_APPEND(context, graph->models, model);
}

td_models td_op_models(const td_op *op) {
    const td_graph *graph = op->run == graph_run_all ? op->data : NULL;
    return graph ? (td_models){graph->models.items, graph->models.count} : (td_models){0};
}

td_run *td_run_start(td_context *context, const td_op *op, const td_values *inputs) {
    const td_graph *graph = op->data;
    td_run *self = td_allocate_zeroed(context, 1, sizeof *self);
    td_argument *arguments =
        self ? td_allocate_zeroed(context, td_op_parameter_count(op), sizeof *arguments) : NULL;
    if (!arguments || !bind_names(context, op, inputs, arguments) ||
        !graph_run_start(context, graph, graph->slot_count, &self->run)) {
        bind_blame_op(&context->error, op, NULL);
        return NULL;
    }
    graph_take_arguments(&self->run, arguments);
    td_free(context, arguments);
    return self;
}

// Numbers with no dtype of their own go as most models take them: float32 or int64.
static td_dtype dtype_to_send(const td_value *value) {
    if (value->word) {
        return TD_STRING;
    }
    return td_value_is_untyped(value) && value->tensor.dtype == TD_FLOAT64 ? TD_FLOAT32 : value->tensor.dtype;
}

// An absent value is left out, since a model may have optional inputs.
static bool gather_inputs(td_run *self, const graph_node *node) {
    td_context *context = self->run.context;
    td_scope scope = td_scope_open(context);
    self->asked = (td_values){0};
    for (size_t i = 0; i < node->operand_count; i++) {
        const td_value *value = graph_value_of(&self->run, node->operands[i].value);
        if (!td_value_is_filled(value)) {
            continue;
        }
        td_value *input = td_values_add(context, &self->asked, graph_model_of(node)->inputs.items[i].name);
        if (!input ||
            !bind_read_as(context, node->operands[i].name, value, dtype_to_send(value), &input->tensor)) {
            return false;
        }
        td_retain(input->tensor.buffer);
    }
    td_scope_close_keeping(context, scope, self->asked.items);
    return true;
}

static bool finish(td_run *self, td_values *results) {
    td_context *context = self->run.context;
    const td_op *op = &self->run.graph->op;
    td_scope scope = td_scope_open(context);
    const td_node node = {op, NULL, td_op_result_count(op)};
    td_tensor *tensors = td_allocate_zeroed(context, node.result_count, sizeof *tensors);
    if (!tensors || !graph_hand_over(&self->run, tensors) ||
        !bind_keep_results(context, &node, &(td_values){0}, tensors, results)) {
        return false;
    }
    td_scope_close_keeping(context, scope, results->items);
    return true;
}

bool td_run_advance(td_run *self, td_question *question, td_values *results) {
    const td_graph *graph = self->run.graph;
    *question = (td_question){0};
    for (; self->at < graph->nodes.count; self->at++) {
        const graph_node *node = &graph->nodes.items[self->at];
        if (graph_model_of(node) && !graph_is_skipped(&self->run, node)) {
            if (!gather_inputs(self, node)) {
                td_run_blame(self);
                return false;
            }
            *question = (td_question){graph_model_of(node), self->asked};
            return true;
        }
        if (!graph_run_node(&self->run, node)) {
            break;
        }
        graph_release_results(&self->run, self->at);
        graph_release_operands(&self->run, self->at);
    }
    if (self->at < graph->nodes.count || !finish(self, results)) {
        bind_blame_op(&self->run.context->error, &graph->op, NULL);
        return false;
    }
    return true;
}

void td_run_drop_question(td_run *self) {
    for (size_t i = 0; i < self->asked.count; i++) {
        td_release(self->run.context, self->asked.items[i].tensor.buffer);
    }
    td_free(self->run.context, self->asked.items);
    self->asked = (td_values){0};
    graph_release_operands(&self->run, self->at);
}

void td_run_answer(td_run *self, const td_tensor *outputs) {
    const graph_node *node = &self->run.graph->nodes.items[self->at];
    for (size_t i = 0; i < node->result_count; i++) {
        *graph_result_slot(&self->run, node, i) = (td_value){.tensor = outputs[i]};
        td_retain(outputs[i].buffer);
    }
    graph_release_results(&self->run, self->at++);
}

void td_run_blame(const td_run *self) {
    td_error *error = &self->run.context->error;
    const graph_node *node = &self->run.graph->nodes.items[self->at];
    td_error_prefix(error, "model \"%.128s\"", graph_model_of(node)->name);
    graph_blame(error, &node->origin);
    bind_blame_op(error, &self->run.graph->op, NULL);
}
