// Calling an op: bind, run, and keep the results alone.
#include "ops/core/bind.h"
#include "tensord/shared.h"

size_t td_op_parameter_count(const td_op *op) {
    size_t count = 0;
    while (op->parameters[count].name) {
        count++;
    }
    return count;
}

size_t td_op_result_count(const td_op *op) {
    size_t count = 0;
    while (op->results[count].name) {
        count++;
    }
    return count;
}

const td_parameter *td_result_source(const td_op *op, const td_result *result) {
    if (result->dtypes || !op->parameters->name) {
        return NULL;
    }
    return result->like ? td_op_parameter(op, result->like) : op->parameters;
}

static bool bind_all(td_context *context, const td_op *op, const td_values *inputs, td_argument *arguments) {
    if (!bind_names(context, op, inputs, arguments)) {
        return false;
    }
    for (size_t i = 0; op->parameters[i].name; i++) {
        if (!bind_attribute(context, &op->parameters[i], &arguments[i])) {
            return false;
        }
    }
    return bind_tensors(context, op, arguments);
}

bool bind_keep_results(td_context *context, const td_node *node, const td_values *names,
                       const td_tensor *tensors, td_values *results) {
    for (size_t i = 0; i < node->result_count; i++) {
        if (!tensors[i].data) {
            continue;
        }
        td_value *result =
            td_values_add(context, results, names->count ? names->items[i].name : node->op->results[i].name);
        if (!result) {
            return false;
        }
        result->tensor = tensors[i];
        result->pipeable = true;
        result->untyped = bind_stays_untyped(node, i);
        td_retain(tensors[i].buffer);
    }
    return true;
}

static bool run_op(td_context *context, const td_node *node, td_tensor *tensors) {
    td_shared *shared = context->shared;
    if (!shared || !shared->room || !(node->op->flags & TD_WRITES_IN_PLACE)) {
        return node->op->run(context, node, tensors);
    }
    shared->is_room_open = true;
    bool done = node->op->run(context, node, tensors);
    shared->is_room_open = false;
    return done;
}

static bool run_bound(td_context *context, td_node *node, const td_values *names, td_values *results) {
    node->result_count = node->op->name_results ? names->count : td_op_result_count(node->op);
    td_tensor *tensors = td_allocate_zeroed(context, node->result_count, sizeof *tensors);
    return tensors && run_op(context, node, tensors) &&
           bind_keep_results(context, node, names, tensors, results);
}

bool td_op_call(td_context *context, const td_op *op, const td_values *inputs, td_values *results) {
    td_scope scope = td_scope_open(context);
    td_argument *arguments = td_allocate_zeroed(context, td_op_parameter_count(op), sizeof *arguments);
    td_values names = {0};
    if (!arguments || !bind_all(context, op, inputs, arguments) ||
        (op->name_results && !op->name_results(context, arguments, &names)) ||
        !run_bound(context, &(td_node){op, arguments, 0}, &names, results)) {
        bind_blame_op(&context->error, op, arguments);
        return false;
    }
    td_scope_close_keeping(context, scope, results->items);
    return true;
}
