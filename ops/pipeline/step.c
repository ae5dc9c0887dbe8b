// Compiling one step: its references, its pipe, and the check of its arguments.
#include "ops/core/bind.h"
#include "ops/pipeline/plan.h"

#include <string.h>

static bool is_named(const char *name, const char *text, size_t length) {
    return name && strlen(name) == length && strncmp(name, text, length) == 0;
}

static const plan_step *find_step(const plan *work, const char *text, size_t length) {
    for (size_t at = 0; at < work->step_count; at++) {
        if (is_named(work->steps[at].name, text, length)) {
            return &work->steps[at];
        }
    }
    return NULL;
}

static td_values results_of(const plan *work, const plan_step *step) {
    return (td_values){.items = work->slots.items + step->first_result, .count = step->result_count};
}

static const td_value *find_argument(const plan *work, const char *name) {
    return td_values_find(&(td_values){.items = work->slots.items, .count = work->argument_count}, name);
}

bool plan_resolve(td_context *context, const plan *work, const char *reference, size_t *slot) {
    const td_value *found = find_argument(work, reference);
    if (!found) {
        size_t length = strcspn(reference, ".");
        const plan_step *step = find_step(work, reference, length);
        if (!step) {
            return td_invalid(context, "$%.130s names no declared argument and no earlier step", reference);
        }
        td_values results = results_of(work, step);
        found = reference[length] ? td_values_find(&results, reference + length + 1) : results.items;
        if (!found) {
            return td_invalid(context, "$%.130s names no result; that step has %s", reference,
                              td_names_of(&results).text);
        }
    }
    *slot = (size_t)(found - work->slots.items);
    return true;
}

static td_value *add_slot(td_context *context, plan *work, const char *name) {
    if (work->slots.count == TD_MAX_VALUES) {
        td_error_set(&context->error, TD_INVALID_ARGUMENT,
                     "a pipeline has at most %d arguments, constants and results of steps", TD_MAX_VALUES);
        return NULL;
    }
    return td_values_add(context, &work->slots, name);
}

static bool link_argument(td_context *context, plan *work, const td_value *argument, plan_link *link) {
    *link = (plan_link){argument->name, work->slots.count};
    if (argument->word && argument->word[0] == '$') {
        return plan_resolve(context, work, argument->word + 1, &link->slot);
    }
    td_value *constant = add_slot(context, work, argument->name);
    if (constant) {
        *constant = *argument;
    }
    return constant != NULL;
}

// What `args` gives is not piped.
static bool link_pipe(td_context *context, const plan *work, const plan_step *from, const td_values *args,
                      plan_step *step) {
    td_values offered = results_of(work, from);
    size_t linked = step->inputs.count;
    for (size_t i = 0; i < offered.count; i++) {
        const char *name = offered.items[i].name;
        if (!td_op_parameter(step->op, name)) {
            name = offered.count == 1 ? td_op_first_name(step->op) : NULL;
        }
        if (name && !td_values_find(args, name)) {
            step->inputs.items[step->inputs.count++] = (plan_link){name, from->first_result + i};
        }
    }
    return step->inputs.count > linked ||
           td_invalid(
               context,
               "from \"%s\" pipes nothing: %s has no open argument for %s; name one in args, as \"$%s\"",
               from->name, step->op->name, td_names_of(&offered).text, from->name);
}

static bool link_inputs(td_context *context, plan *work, const td_step_source *source, plan_step *step) {
    const plan_step *from = source->from ? find_step(work, source->from, strlen(source->from)) : NULL;
    if (source->from && !from) {
        return td_invalid(context, "from \"%.64s\" names no earlier step", source->from);
    }
    step->inputs.items =
        td_allocate(context, source->args.count + (from ? from->result_count : 0), sizeof(plan_link));
    if (!step->inputs.items) {
        return false;
    }
    for (size_t i = 0; i < source->args.count; i++) {
        if (!link_argument(context, work, &source->args.items[i],
                           &step->inputs.items[step->inputs.count++])) {
            return false;
        }
    }
    return !from || link_pipe(context, work, from, &source->args, step);
}

// Names, and attributes that are constant, need no run to be found wrong.
static bool check_inputs(td_context *context, const plan *work, const plan_step *step) {
    td_values inputs = {0};
    for (size_t i = 0; i < step->inputs.count; i++) {
        plan_link link = step->inputs.items[i];
        td_value *input = td_values_add(context, &inputs, link.name);
        if (!input) {
            return false;
        }
        if (link.slot >= work->argument_count) {
            *input = work->slots.items[link.slot];
            input->name = link.name;
        }
    }
    td_argument *arguments = td_allocate_zeroed(context, td_op_parameter_count(step->op), sizeof *arguments);
    if (!arguments || !bind_names(context, step->op, &inputs, arguments)) {
        return false;
    }
    for (size_t i = 0; step->op->parameters[i].name; i++) {
        bool is_constant = arguments[i].present && slot_is_filled(arguments[i].value);
        if (is_constant && !bind_attribute(context, &step->op->parameters[i], &arguments[i])) {
            return false;
        }
    }
    return true;
}

static bool add_result_slots(td_context *context, plan *work, plan_step *step) {
    bool echoes = step->op->name_results != NULL;
    step->first_result = work->slots.count;
    step->result_count = echoes ? step->inputs.count : td_op_result_count(step->op);
    for (size_t i = 0; i < step->result_count; i++) {
        if (!add_slot(context, work, echoes ? step->inputs.items[i].name : step->op->results[i].name)) {
            return false;
        }
    }
    return true;
}

static bool check_step_name(td_context *context, const plan *work, const char *name) {
    if (name && (find_argument(work, name) || find_step(work, name, strlen(name)))) {
        return td_invalid(context, "an argument or an earlier step already has that name");
    }
    return !name || plan_check_name(context, "a step", name);
}

bool plan_add_step(td_context *context, plan *work, const td_step_source *source) {
    plan_step *step = &work->steps[work->step_count];
    *step = (plan_step){.name = source->name, .op = source->op ? td_op_find(source->op) : NULL};
    if (!source->op) {
        return td_invalid(context, "it has no op");
    }
    if (!step->op) {
        return td_invalid(context, "there is no built-in op \"%.64s\"", source->op);
    }
    if (!check_step_name(context, work, source->name) || !link_inputs(context, work, source, step)) {
        return false;
    }
    td_scope scope = td_scope_open(context);
    if (!check_inputs(context, work, step)) {
        td_error_prefix(&context->error, "%s", step->op->name);
        return false;
    }
    td_scope_close(context, scope);
    if (!add_result_slots(context, work, step)) {
        return false;
    }
    work->step_count++;
    return true;
}
