// Calling an op: bind, run, and keep the results alone.
#include "ops/core/bind.h"

#include <string.h>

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

// The result that TD_MOVES speaks of.
static size_t moved_result(const td_op *op) {
    for (size_t i = 0; op->results[i].name; i++) {
        if (strcmp(op->results[i].name, "values") == 0) {
            return i;
        }
    }
    return 0;
}

static bool bind_and_run(td_context *context, const td_op *op, const td_values *inputs, td_tensor *tensors,
                         bool *stays_untyped) {
    td_argument *arguments = td_allocate_zeroed(context, td_op_parameter_count(op), sizeof *arguments);
    if (!arguments || !bind_names(context, op, inputs, arguments)) {
        return false;
    }
    for (size_t i = 0; op->parameters[i].name; i++) {
        if (!bind_attribute(context, &op->parameters[i], &arguments[i])) {
            return false;
        }
    }
    if (!bind_tensors(context, op, arguments)) {
        return false;
    }
    *stays_untyped = bind_stays_untyped(op, arguments);
    const td_op *outer = context->op;
    context->op = op;
    bool ran = op->run(context, arguments, tensors);
    context->op = outer;
    return ran;
}

bool td_op_call(td_context *context, const td_op *op, const td_values *inputs, td_values *results) {
    bool echoes = op->flags & TD_ECHOES;
    size_t count = echoes ? inputs->count : td_op_result_count(op);
    td_tensor *tensors = td_allocate_zeroed(context, count, sizeof *tensors);
    td_scope scope = td_scope_open(context);
    bool stays_untyped = false;
    if (!tensors || !bind_and_run(context, op, inputs, tensors, &stays_untyped)) {
        td_error_prefix(&context->error, "%s", op->name);
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        td_retain(tensors[i].buffer);
    }
    td_scope_close(context, scope);

    for (size_t i = 0; i < count; i++) {
        if (!tensors[i].data) {
            continue;
        }
        td_value *result =
            td_values_add(context, results, echoes ? inputs->items[i].name : op->results[i].name);
        if (!result) {
            return false;
        }
        result->tensor = tensors[i];
        result->pipeable = true;
        result->untyped =
            echoes ? td_value_is_untyped(&inputs->items[i]) : stays_untyped && i == moved_result(op);
    }
    td_free(context, tensors);
    return true;
}
