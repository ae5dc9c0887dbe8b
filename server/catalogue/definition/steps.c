// A definition's steps: their ops, their arguments and their pipes.
#include "server/catalogue/definition/reader.h"
#include "server/catalogue/op_names.h"

#include <stdio.h>

typedef struct {
    definition_reader *reader;
    const char *op_name;
    const char *pipeline_name;
    // As it is read, and the copy that the op borrows.
    td_model model, *kept_model;
    const char *from;
    const char *note;
    json_cursor args;
    td_step step;
    // The list that is being read, and the argument that it is for.
    td_links list;
    const char *list_name;
} step_reader;

// The room doubles whenever the count reaches a power of two.
bool definition_append_link(td_context *context, td_links *links, td_link link) {
    size_t count = links->count;
    if (count == TD_MAX_VALUES) {
        return td_invalid(context, "it has more than %d arguments or items", TD_MAX_VALUES);
    }
    if (count == 0) {
        links->items = td_allocate(context, 4, sizeof *links->items);
    } else if (count >= 4 && (count & (count - 1)) == 0) {
        links->items = td_resize(context, links->items, 2 * count, sizeof *links->items);
    }
    if (links->items) {
        links->items[links->count++] = link;
    }
    return links->items != NULL;
}

static bool append_link(td_context *context, td_links *links, const char *name, td_id value) {
    return value && definition_append_link(context, links, (td_link){name, value});
}

bool definition_has_link(td_links links, const char *name) {
    for (size_t i = 0; i < links.count; i++) {
        if (strcmp(links.items[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

static td_id add_reference_or_constant(definition_reader *reader, const char *name, json_text text) {
    td_value value;
    if (!definition_read_value(reader, name, text, &value)) {
        return 0;
    }
    return value.word && value.word[0] == '$' ? definition_resolve(reader, value.word + 1)
                                              : td_graph_add_constant(reader->context, reader->graph, &value);
}

static bool add_item(json_cursor *cursor, void *state) {
    step_reader *step = state;
    json_text text;
    return json_skip_value(cursor, &text) &&
           append_link(cursor->context, &step->list, step->list_name,
                       add_reference_or_constant(step->reader, step->list_name, text));
}

typedef struct {
    size_t items;
    size_t references;
} list_census;

static bool count_item(json_cursor *cursor, void *state) {
    list_census *census = state;
    json_cursor ahead = *cursor;
    census->items++;
    census->references += json_take(&ahead, "\"$");
    return json_skip_value(cursor, &(json_text){0});
}

// Where the op takes no tensor, a list of one reference stands for that reference, which may be a word.
static bool is_list_with_references(const step_reader *step, const char *name, json_cursor value,
                                    json_text text) {
    list_census census = {0};
    if (json_peek(&value) != '[' || !memchr(text.data, '$', text.size) ||
        !json_each_item(&value, count_item, &census)) {
        return false;
    }
    const td_parameter *parameter = td_op_parameter(step->step.op, name);
    bool takes_word = parameter && (parameter->kind == TD_WORD || parameter->kind == TD_DTYPE);
    return census.references > 0 && !(takes_word && census.items == 1);
}

static td_id add_list(step_reader *step, const char *name, json_cursor value) {
    step->list = (td_links){0};
    step->list_name = name;
    return json_each_item(&value, add_item, step)
               ? td_graph_add_list(value.context, step->reader->graph, step->list, &step->step)
               : 0;
}

static bool add_argument(json_cursor *cursor, json_text key, void *state) {
    step_reader *step = state;
    const char *name = definition_copy_key(cursor, key);
    if (!name || (definition_has_link(step->step.inputs, name) &&
                  !json_fail(cursor, "\"%.64s\" is given twice", name))) {
        return false;
    }
    if (json_take(cursor, "null")) {
        return true;
    }
    json_cursor value = *cursor;
    json_text text;
    return json_skip_value(cursor, &text) &&
           append_link(cursor->context, &step->step.inputs, name,
                       is_list_with_references(step, name, value, text)
                           ? add_list(step, name, value)
                           : add_reference_or_constant(step->reader, name, text));
}

// What `args` gives is not piped.
static bool add_pipe(step_reader *step) {
    td_context *context = step->reader->context;
    const td_op *op = step->step.op;
    const definition_entry *from = definition_find(step->reader, step->from);
    if (!from) {
        return td_invalid(context, "from \"%.64s\" names no earlier step, argument or constant", step->from);
    }
    td_links *inputs = &step->step.inputs;
    size_t given = inputs->count;
    for (size_t i = 0; i < from->values.count; i++) {
        td_link offered = from->values.items[i];
        if (!td_op_parameter(op, offered.name)) {
            offered.name = from->values.count == 1 ? td_op_first_name(op) : NULL;
        }
        if (offered.name && !definition_has_link(*inputs, offered.name) &&
            !append_link(context, inputs, offered.name, offered.value)) {
            return false;
        }
    }
    return inputs->count > given ||
           td_invalid(
               context,
               "from \"%s\" pipes nothing: %s has no open argument for %s; name one in args, as \"$%s\"",
               step->from, op->name, definition_names_of(from->values).text, step->from);
}

static bool refuse_unknown_op(td_context *context, const char *name) {
    const char *nearest = nearest_op_name(td_ops, name);
    char hint[96] = "";
    if (nearest) {
        (void)snprintf(hint, sizeof hint, " (did you mean %s?)", nearest);
    }
    return td_invalid(context,
                      "there is no built-in op \"%.64s\"%s; one of the folder is called with \"pipeline\"",
                      name, hint);
}

static bool find_op(step_reader *step) {
    td_context *context = step->reader->context;
    const definition_sources *sources = step->reader->sources;
    if (step->model.name && (step->op_name || step->pipeline_name)) {
        return td_invalid(context, "it has both a model and %s", step->op_name ? "an op" : "a pipeline");
    }
    if (step->model.name) {
        step->kept_model = definition_keep_model(step->reader, &step->model);
        step->step.op = step->kept_model ? td_model_op(context, step->kept_model) : NULL;
        return step->step.op != NULL;
    }
    if (!step->op_name == !step->pipeline_name) {
        return td_invalid(context, "it has %s",
                          step->op_name ? "both an op and a pipeline" : "no op and no pipeline, nor a model");
    }
    if (step->model.version || step->model.outputs.count > 0) {
        return td_invalid(context, "only a step with a model has \"version\" and \"outputs\"");
    }
    if (step->op_name) {
        step->step.op = td_op_find(step->op_name);
        return step->step.op || refuse_unknown_op(context, step->op_name);
    }
    step->step.op =
        sources->find_pipeline ? sources->find_pipeline(sources->data, context, step->pipeline_name) : NULL;
    return step->step.op || td_invalid(context, "there is no pipeline \"%.64s\"", step->pipeline_name);
}

static bool read_flag(json_cursor *cursor, void *flag) {
    *(bool *)flag = json_take(cursor, "true");
    return *(bool *)flag || json_take(cursor, "false") || json_expected(cursor, "true or false");
}

static bool read_step(json_cursor *cursor, step_reader *step) {
    static const json_field fields[] = {
        {"name", definition_read_text, offsetof(step_reader, step.label.name), false},
        {"op", definition_read_text, offsetof(step_reader, op_name), false},
        {"pipeline", definition_read_text, offsetof(step_reader, pipeline_name), false},
        {"model", definition_read_text, offsetof(step_reader, model.name), false},
        {"version", definition_read_version, offsetof(step_reader, model.version), false},
        {"outputs", definition_read_outputs, offsetof(step_reader, model.outputs), false},
        {"from", definition_read_text, offsetof(step_reader, from), false},
        {"args", definition_defer, offsetof(step_reader, args), false},
        {"note", definition_read_text, offsetof(step_reader, note), false},
        {"hint", definition_read_text, offsetof(step_reader, step.label.hint), false},
        {"optional", read_flag, offsetof(step_reader, step.is_optional), false},
        {0},
    };
    return json_read_fields(cursor, "the step", fields, step) && find_op(step) &&
           (!step->args.context || json_each_member(&step->args, add_argument, step)) &&
           (!step->from || add_pipe(step));
}

static bool add_step(json_cursor *cursor, void *state) {
    definition_reader *reader = state;
    step_reader step = {.reader = reader, .step.label.number = ++reader->step_count};
    if (!read_step(cursor, &step) ||
        !td_graph_add_step(reader->context, reader->graph, &step.step, &reader->last_results) ||
        (step.step.label.name && !definition_add_entry(reader, "a step", step.step.label.name,
                                                       (definition_entry){.values = reader->last_results}))) {
        td_blame_step(&reader->context->error, step.step.label);
        return false;
    }
    if (step.kept_model) {
        step.kept_model->inputs = step.step.inputs;
    } else {
        td_free(reader->context, step.step.inputs.items);
    }
    return true;
}

bool definition_read_steps(definition_reader *reader, json_cursor steps) {
    return (!steps.context || json_each_item_or_lone(&steps, add_step, reader)) &&
           (reader->step_count > 0 || td_invalid(reader->context, "there are no steps"));
}
