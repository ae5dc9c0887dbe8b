// From a definition to an op: its arguments, its results, and when each intermediate dies.
#include "ops/elementwise/elementwise.h"
#include "ops/pipeline/plan.h"

#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define MAX_NAME_LENGTH 64

bool td_pipeline_name_is_valid(const char *name) {
    size_t length = strspn(name, LETTERS "0123456789_-");
    return strspn(name, LETTERS) > 0 && name[length] == '\0' && length <= MAX_NAME_LENGTH;
}

bool plan_check_name(td_context *context, const char *role, const char *name) {
    return td_pipeline_name_is_valid(name) ||
           td_invalid(context, "\"%.64s\" cannot name %s: " TD_PIPELINE_NAME_RULE, name, role);
}

// The query, JSON's tensor objects and the inference protocol give these names other meanings.
static bool check_public_name(td_context *context, const char *role, const char *name) {
    static const char *const reserved[] = {"format", "results", "timeout_ms", "pipeline", "data",
                                           "error",  "timeout", "priority",   "headers"};
    for (size_t i = 0; i < TD_COUNT(reserved); i++) {
        if (strcmp(name, reserved[i]) == 0) {
            return td_invalid(context, "\"%s\" is reserved and cannot name %s", name, role);
        }
    }
    return plan_check_name(context, role, name);
}

static bool add_argument(td_context *context, plan *work, const td_pipeline_source *source, const char *name,
                         td_parameter *parameter) {
    if (td_values_find(&work->slots, name)) {
        return td_invalid(context, "the argument \"%.64s\" is declared twice", name);
    }
    td_value *slot =
        check_public_name(context, "an argument", name) ? td_values_add(context, &work->slots, name) : NULL;
    if (!slot) {
        return false;
    }
    const td_value *fallback = td_values_find(&source->defaults, name);
    const td_value *text = td_values_find(&source->default_texts, name);
    *slot = fallback ? *fallback : *slot;
    *parameter = (td_parameter){.name = name,
                                .kind = TD_UNBOUND,
                                .optional = text != NULL,
                                .fallback = text && fallback ? text->word : NULL};
    return true;
}

static bool add_arguments(td_context *context, plan *work, const td_pipeline_source *source) {
    td_parameter *parameters = td_allocate_zeroed(context, source->arguments.count + 1, sizeof *parameters);
    work->op.parameters = parameters;
    work->argument_count = source->arguments.count;
    for (size_t i = 0; parameters && i < source->arguments.count; i++) {
        if (!add_argument(context, work, source, source->arguments.items[i].name, &parameters[i])) {
            return false;
        }
    }
    for (size_t i = 0; parameters && i < source->default_texts.count; i++) {
        const char *name = source->default_texts.items[i].name;
        if (!td_values_find(&source->arguments, name)) {
            return td_invalid(context, "defaults has \"%.64s\", which arguments does not declare", name);
        }
    }
    return parameters != NULL;
}

void td_pipeline_blame_step(td_context *context, const char *name, size_t index) {
    if (name) {
        td_error_prefix(&context->error, "step \"%.64s\"", name);
    } else {
        td_error_prefix(&context->error, "step %zu", index + 1);
    }
}

static bool add_steps(td_context *context, plan *work, const td_pipeline_source *source) {
    if (source->step_count == 0) {
        return td_invalid(context, "there are no steps");
    }
    work->steps = td_allocate_zeroed(context, source->step_count, sizeof *work->steps);
    for (size_t i = 0; work->steps && i < source->step_count; i++) {
        if (!td_keep_going(context) || !plan_add_step(context, work, &source->steps[i])) {
            td_pipeline_blame_step(context, source->steps[i].name, i);
            return false;
        }
    }
    return work->steps != NULL;
}

static bool link_result(td_context *context, const plan *work, const td_value *wanted, plan_link *link) {
    link->name = wanted->name;
    if (!wanted->word || wanted->word[0] != '$') {
        return td_invalid(context, "the result \"%.64s\" must be a reference, such as \"$step\"",
                          wanted->name);
    }
    if (!plan_resolve(context, work, wanted->word + 1, &link->slot)) {
        td_error_prefix(&context->error, "the result \"%.64s\"", wanted->name);
        return false;
    }
    return true;
}

static bool add_results(td_context *context, plan *work, const td_values *wanted) {
    const plan_step *last = &work->steps[work->step_count - 1];
    size_t count = wanted->count ? wanted->count : last->result_count;
    td_result *results = td_allocate_zeroed(context, count + 1, sizeof *results);
    plan_link *links = results ? td_allocate(context, count, sizeof *links) : NULL;
    for (size_t i = 0; links && i < count; i++) {
        if (wanted->count == 0) {
            links[i] = (plan_link){work->slots.items[last->first_result + i].name, last->first_result + i};
        } else if (!link_result(context, work, &wanted->items[i], &links[i])) {
            return false;
        }
        if (!check_public_name(context, "a result", links[i].name)) {
            return false;
        }
        results[i].name = links[i].name;
    }
    work->op.results = results;
    work->results = (plan_links){links, count};
    return links != NULL;
}

static void note_uses(plan *work, plan_links links, size_t step) {
    for (size_t i = 0; i < links.count; i++) {
        size_t *last_use = &work->last_use[links.items[i].slot];
        *last_use = TD_MAX(*last_use, step);
    }
}

static bool find_last_uses(td_context *context, plan *work) {
    work->last_use = td_allocate(context, work->slots.count, sizeof *work->last_use);
    if (!work->last_use) {
        return false;
    }
    for (size_t slot = 0; slot < work->slots.count; slot++) {
        work->last_use[slot] = NEVER_FREED;
    }
    for (size_t at = 0; at < work->step_count; at++) {
        const plan_step *step = &work->steps[at];
        for (size_t i = 0; i < step->result_count; i++) {
            work->last_use[step->first_result + i] = at;
        }
        note_uses(work, step->inputs, at);
    }
    note_uses(work, work->results, work->step_count);
    return true;
}

// The binder reads the elements of other arguments, to convert them.
static bool only_loop_reads(const plan_step *step, size_t slot) {
    for (size_t i = 0; i < step->inputs.count; i++) {
        const td_parameter *parameter = td_op_parameter(step->op, step->inputs.items[i].name);
        bool is_operand = parameter && parameter->kind == TD_TENSOR &&
                          (parameter->typing == TD_OWN_DTYPE || parameter->typing == TD_SHARED_DTYPE);
        if (step->inputs.items[i].slot == slot && !is_operand) {
            return false;
        }
    }
    return true;
}

static void find_chains(plan *work) {
    for (size_t next = 1; next < work->step_count; next++) {
        plan_step *step = &work->steps[next - 1];
        step->is_chained = td_is_elementwise(step->op) && td_is_elementwise(work->steps[next].op) &&
                           work->last_use[step->first_result] == next &&
                           only_loop_reads(&work->steps[next], step->first_result);
    }
}

td_op *td_pipeline_compile(td_context *context, const td_pipeline_source *source) {
    plan *work = td_allocate_zeroed(context, 1, sizeof *work);
    if (!work) {
        return NULL;
    }
    work->op = (td_op){.name = source->name, .summary = source->summary, .run = plan_run, .data = work};
    bool compiled = add_arguments(context, work, source) && add_steps(context, work, source) &&
                    add_results(context, work, &source->results) && find_last_uses(context, work);
    if (!compiled) {
        return NULL;
    }
    find_chains(work);
    return &work->op;
}

// Reference counts belong to one thread, so a shared constant must have none.
void td_pipeline_share(td_op *pipeline) {
    td_values *slots = &((plan *)pipeline)->slots;
    for (size_t slot = 0; slot < slots->count; slot++) {
        slots->items[slot].tensor.buffer = NULL;
    }
}
