#include "server/catalogue/onnx/step.h"

#include "tensord/scalar.h"

#include <math.h>

#define SERIES_NAME_SIZE sizeof "x4294967295"

static bool has_failed(const onnx_step *step) {
    return step->context->error.code != TD_OK;
}

static td_id add_constant(onnx_step *step, const td_value *constant) {
    return constant && !has_failed(step) ? td_graph_add_constant(step->context, step->graph, constant) : 0;
}

static td_id add_scalar(onnx_step *step, td_dtype dtype, const void *element, bool is_untyped) {
    td_value scalar = {.untyped = is_untyped};
    return !has_failed(step) &&
                   td_tensor_from(step->context, dtype, 0, scalar.tensor.shape, element, &scalar.tensor)
               ? add_constant(step, &scalar)
               : 0;
}

td_id step_integer(onnx_step *step, int64_t integer) {
    return add_scalar(step, TD_INT64, &integer, false);
}

// Only a number that is written as an integer may stand beside an integer tensor.
td_id step_number(onnx_step *step, double number) {
    return fabs(number) < 0x1p53 && number == trunc(number)
               ? add_scalar(step, TD_INT64, &(int64_t){(int64_t)number}, true)
               : add_scalar(step, TD_FLOAT64, &number, true);
}

td_id step_word(onnx_step *step, const char *word) {
    return add_constant(step, &(td_value){.word = word});
}

const td_tensor *step_known(const onnx_step *step, td_id value) {
    const td_value *constant = value ? td_graph_constant(step->graph, value) : NULL;
    return constant && constant->tensor.data ? &constant->tensor : NULL;
}

static td_link *find_argument(const onnx_step *step, const char *name) {
    for (size_t i = 0; i < step->arguments.count; i++) {
        if (step->arguments.items[i].value && strcmp(step->arguments.items[i].name, name) == 0) {
            return &step->arguments.items[i];
        }
    }
    return NULL;
}

td_id step_peek(const onnx_step *step, const char *name) {
    const td_link *argument = find_argument(step, name);
    return argument ? argument->value : 0;
}

td_id step_take(onnx_step *step, const char *name) {
    td_link *argument = find_argument(step, name);
    if (!argument) {
        return 0;
    }
    td_id value = argument->value;
    argument->value = 0;
    return value;
}

td_id step_require(onnx_step *step, const char *name) {
    td_id value = step_take(step, name);
    if (!value) {
        td_error_set(&step->context->error, TD_INVALID_ARGUMENT, "%s lacks its input %s",
                     step->use->node->row->type, name);
    }
    return value;
}

double step_take_number(onnx_step *step, const char *name, double fallback) {
    td_id value = step_take(step, name);
    const td_tensor *number = step_known(step, value);
    if (number && number->count == 1 && td_dtype_in(number->dtype, TD_NUMBERS)) {
        return td_dtype_in(number->dtype, TD_FLOATS) ? td_load_float(number->dtype, number->data, 0)
                                                     : (double)td_load_whole(number->dtype, number->data, 0);
    }
    if (value) {
        td_error_set(&step->context->error, TD_INVALID_ARGUMENT, "the attribute %s must be one number", name);
    }
    return fallback;
}

bool step_word_is(const onnx_step *step, const char *name, const char *word) {
    const td_tensor *text = step_known(step, step_peek(step, name));
    return text && text->dtype == TD_STRING && text->count == 1 && wire_text_is(td_string_at(text, 0), word);
}

static void add_argument(onnx_step *step, const char *name, td_id value) {
    if (value) {
        step->arguments.items[step->arguments.count++] = (td_link){name, value};
    }
}

void step_default(onnx_step *step, const char *name, td_id value) {
    add_argument(step, name, find_argument(step, name) ? 0 : value);
}

// Where its dtype is known now, a step that would fail in every call is refused at load.
static bool survey_main_input(const onnx_step *step, const td_step *added) {
    const td_parameter *first = added->op->parameters;
    const td_link *input = added->inputs.items;
    if (added->inputs.count == 0 || first->kind != TD_TENSOR || strcmp(input->name, first->name) != 0) {
        return true;
    }
    return onnx_survey_operand(step->use->frame->reader, step->use->node->row->type,
                               td_graph_dtypes(step->graph, input->value), td_parameter_dtypes(first));
}

// The caller frees the results.
static td_links add_step(onnx_step *step, const td_op *op, td_links links, size_t result_count) {
    td_step added = {
        .op = op, .inputs = {links.items, 0}, .label = step->use->label, .result_count = result_count};
    for (size_t i = 0; i < links.count; i++) {
        if (links.items[i].value) {
            added.inputs.items[added.inputs.count++] = links.items[i];
        }
    }
    td_links results = {0};
    return !has_failed(step) && survey_main_input(step, &added) &&
                   td_graph_add_step(step->context, step->graph, &added, &results)
               ? results
               : (td_links){0};
}

td_id step_run(onnx_step *step, const td_op *op, td_link *links, size_t count) {
    td_links results = add_step(step, op, (td_links){links, count}, 0);
    td_id first = results.count ? results.items->value : 0;
    td_free(step->context, results.items);
    return first;
}

td_id step_finish(onnx_step *step) {
    const onnx_node *node = step->use->node;
    td_links results = add_step(step, td_op_find(node->row->op), step->arguments, node->outputs.count);
    step->arguments.count = 0;
    for (size_t i = 0; i < TD_MIN(results.count, node->outputs.count); i++) {
        step->use->outputs[i] = results.items[i].value;
    }
    td_free(step->context, results.items);
    return step->use->outputs[0];
}

// Where the dtype is known now, a plain cast can join the elementwise steps around it.
td_id step_cast_like(onnx_step *step, td_id value, td_id model) {
    if (!value || !model) {
        return 0;
    }
    td_dtype_set dtypes = td_graph_dtypes(step->graph, model);
    if (__builtin_popcount(dtypes) != 1) {
        return STEP_RUN_OP(step, &onnx_cast_like_op, {"x", value}, {"model", model});
    }
    bool is_there = td_graph_dtypes(step->graph, value) == dtypes;
    const char *name = td_dtype_name((td_dtype)__builtin_ctz(dtypes));
    return is_there ? value : STEP_RUN(step, "cast", {"x", value}, {"to", step_word(step, name)});
}

static bool add_series(onnx_step *step) {
    size_t count = step->use->node->inputs.count;
    char *names = td_allocate(step->context, count, SERIES_NAME_SIZE);
    for (size_t i = 0; names && i < count; i++) {
        char *name = names + i * SERIES_NAME_SIZE;
        (void)snprintf(name, SERIES_NAME_SIZE, "x%u", (unsigned)i);
        add_argument(step, name, step->use->inputs[i]);
    }
    return names != NULL;
}

static bool add_inputs(onnx_step *step) {
    const onnx_node *node = step->use->node;
    const onnx_operator *row = node->row;
    if (row->inputs[0] && strcmp(row->inputs[0], ONNX_SERIES) == 0) {
        return add_series(step);
    }
    for (size_t i = 0; i < node->inputs.count; i++) {
        const char *name = i < TD_COUNT(row->inputs) ? row->inputs[i] : NULL;
        if (!name && step->use->inputs[i]) {
            return td_invalid(step->context, "%s does not take %zu inputs", row->type, i + 1);
        }
        add_argument(step, name, step->use->inputs[i]);
    }
    return true;
}

// The first was a hint for early runtimes, and the others concern only 8-bit floats.
static bool has_no_effect(const char *key) {
    return strcmp(key, "consumed_inputs") == 0 || strcmp(key, "saturate") == 0 ||
           strcmp(key, "round_mode") == 0;
}

// ONNX names a dtype by a number, where 0 means none.
static td_id add_dtype(onnx_step *step, onnx_attribute *attribute) {
    onnx_reader *reader = step->use->frame->reader;
    int64_t element_type = 0;
    td_dtype dtype = TD_BOOL;
    return onnx_attribute_integer(reader, attribute, &element_type) && element_type != 0 &&
                   onnx_dtype_of(reader, element_type, attribute->bytes.data, &dtype)
               ? step_word(step, td_dtype_name(dtype))
               : 0;
}

static bool add_attributes(onnx_step *step) {
    const onnx_settings *settings = &step->use->settings;
    for (size_t i = 0; i < settings->count && !has_failed(step); i++) {
        const char *key = settings->items[i].named->key;
        onnx_attribute *value = settings->items[i].value;
        if (onnx_names_dtype(key)) {
            add_argument(step, key, add_dtype(step, value));
        } else if (!has_no_effect(key)) {
            add_argument(step, key,
                         add_constant(step, onnx_attribute_value(step->use->frame->reader, value)));
        }
    }
    return !has_failed(step);
}

static bool check_complete(const onnx_step *step) {
    const onnx_node *node = step->use->node;
    for (size_t i = 0; i < step->arguments.count; i++) {
        if (step->arguments.items[i].value) {
            return td_invalid(step->context, "%s does not take the attribute %.64s", node->row->type,
                              step->arguments.items[i].name);
        }
    }
    for (size_t i = 0; i < node->outputs.count; i++) {
        if (node->outputs.items[i].slot && !step->use->outputs[i]) {
            return td_invalid(step->context, "%s does not give %zu outputs", node->row->type, i + 1);
        }
    }
    return true;
}

bool onnx_translate(const onnx_use *use) {
    const onnx_frame *frame = use->frame;
    const onnx_node *node = use->node;
    onnx_step step = {frame->reader->context, frame->graph, use, frame->body->opset, {0}};
    if (node->inputs.count > TD_MAX_VALUES || node->outputs.count > TD_MAX_VALUES) {
        return td_invalid(step.context, "a node has at most %d inputs, and as many outputs", TD_MAX_VALUES);
    }
    step.arguments.items = td_allocate(
        step.context, node->inputs.count + use->settings.count + STEP_SPARE_ARGUMENTS, sizeof(td_link));
    if (!step.arguments.items || !add_inputs(&step) || !add_attributes(&step)) {
        return false;
    }
    use->outputs[0] = node->row->translate ? node->row->translate(&step) : step_finish(&step);
    bool is_translated = !has_failed(&step) && check_complete(&step);
    td_free(step.context, step.arguments.items);
    return is_translated;
}
