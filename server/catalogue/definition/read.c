// It uses the request scanner rather than jansson, so that constants are as exact as any other tensor.
#include "server/catalogue/definition/definition.h"

#include "server/formats/json/fields.h"
#include "server/formats/json/json.h"
#include "server/text/element.h"
#include "server/text/encoding.h"

typedef struct {
    td_pipeline_source source;
    const char *steps_text;
    const char *example;
} definition;

static bool read_text(json_cursor *cursor, void *target) {
    json_text text;
    const char **copy = target;
    *copy = json_read_one_string(cursor, "a string", &text) ? json_copy_text(cursor->context, text) : NULL;
    return *copy != NULL;
}

// One line of strict JSON, for descriptions: no blanks, and quotes around NaN and Infinity.
static const char *strict_copy(td_context *context, json_text text) {
    char *copy = td_allocate(context, text.size + 1, 2);
    char *out = copy;
    json_cursor cursor = {context, text.data, text.data, text.data + text.size, TD_INTERNAL, false};
    while (copy && json_peek(&cursor)) {
        if (!td_keep_going(context)) {
            return NULL;
        }
        const char *start = cursor.at;
        element token = element_scan_non_finite(start, cursor.end);
        bool is_bare = *start != '"' && token.kind != ELEMENT_NONE;
        if (*start != '"') {
            cursor.at = is_bare ? token.end : start + 1;
        } else if (!json_skip_string(&cursor)) {
            return NULL;
        }
        out = mempcpy(stpcpy(out, is_bare ? "\"" : ""), start, (size_t)(cursor.at - start));
        out = stpcpy(out, is_bare ? "\"" : "");
    }
    return td_keep_going(context) ? copy : NULL;
}

static bool read_json_text(json_cursor *cursor, void *target) {
    json_text text;
    const char **copy = target;
    *copy = json_skip_value(cursor, &text) ? strict_copy(cursor->context, text) : NULL;
    return *copy != NULL;
}

static const char *new_name(json_cursor *cursor, json_text key, const td_values *taken) {
    const char *name = td_copy_text(cursor->context, key.data, TD_MIN(key.size, 256));
    if (name && td_values_find(taken, name)) {
        json_fail(cursor, "\"%.64s\" is given twice", name);
        return NULL;
    }
    return name && td_keep_going(cursor->context) ? name : NULL;
}

static bool add_value(json_cursor *cursor, json_text key, void *values) {
    const char *name = new_name(cursor, key, values);
    json_text text;
    return name && json_skip_value(cursor, &text) &&
           json_add_text_value(cursor->context, values, name, span_of_text(text.data, text.size));
}

static bool read_values(json_cursor *cursor, void *values) {
    return json_each_member(cursor, add_value, values);
}

static bool add_default(json_cursor *cursor, json_text key, void *state) {
    td_pipeline_source *source = state;
    json_cursor again = *cursor;
    const char *name = new_name(cursor, key, &source->default_texts);
    td_value *text = name ? td_values_add(cursor->context, &source->default_texts, name) : NULL;
    return text && read_json_text(&again, &text->word) && add_value(cursor, key, &source->defaults);
}

static bool read_defaults(json_cursor *cursor, void *source) {
    return json_each_member(cursor, add_default, source);
}

static bool add_argument(json_cursor *cursor, void *arguments) {
    const char *name = NULL;
    return read_text(cursor, &name) && td_values_add(cursor->context, arguments, name);
}

static bool read_arguments(json_cursor *cursor, void *arguments) {
    return json_each_item_or_lone(cursor, add_argument, arguments);
}

static bool add_step(json_cursor *cursor, void *state) {
    td_pipeline_source *source = state;
    if (source->step_count == TD_MAX_STEPS) {
        return json_fail(cursor, "there are more than %d steps", TD_MAX_STEPS);
    }
    td_step_source *step = &source->steps[source->step_count++];
    static const json_field fields[] = {
        {"name", read_text, offsetof(td_step_source, name), false},
        {"op", read_text, offsetof(td_step_source, op), false},
        {"from", read_text, offsetof(td_step_source, from), false},
        {"args", read_values, offsetof(td_step_source, args), false},
        {0},
    };
    if (!json_read_fields(cursor, "the step", fields, step)) {
        td_pipeline_blame_step(cursor->context, step->name, source->step_count - 1);
        return false;
    }
    return true;
}

// A description shows a lone step as a list too.
static bool read_steps_text(json_cursor *cursor, const char **text) {
    if (!read_json_text(cursor, text)) {
        return false;
    }
    if (**text == '[') {
        return true;
    }
    size_t size = strlen(*text);
    char *list = td_allocate(cursor->context, size + sizeof "[]", 1);
    if (!list || !td_copy(cursor->context, list + 1, *text, size)) {
        return false;
    }
    list[0] = '[';
    memcpy(list + 1 + size, "]", sizeof "]");
    *text = list;
    return true;
}

static bool read_steps(json_cursor *cursor, void *state) {
    definition *whole = state;
    json_cursor again = *cursor;
    whole->source.steps = td_allocate_zeroed(cursor->context, TD_MAX_STEPS, sizeof(td_step_source));
    return whole->source.steps && json_each_item_or_lone(cursor, add_step, &whole->source) &&
           read_steps_text(&again, &whole->steps_text);
}

// A step may end within a character, so only one that gets nowhere shows a fault.
static bool check_utf8(json_cursor cursor) {
    while (cursor.at < cursor.end && td_keep_going(cursor.context)) {
        size_t sound = text_utf8_length(cursor.at, TD_MIN((size_t)(cursor.end - cursor.at), TEXT_STEP));
        if (sound == 0) {
            return json_fail(&cursor, "the definition is not UTF-8");
        }
        cursor.at += sound;
    }
    return cursor.at == cursor.end;
}

td_op *definition_read(td_context *context, const char *name, byte_span text) {
    static const json_field fields[] = {
        {"summary", read_text, offsetof(definition, source.summary), false},
        {"arguments", read_arguments, offsetof(definition, source.arguments), false},
        {"defaults", read_defaults, offsetof(definition, source), false},
        {"steps", read_steps, 0, false},
        {"results", read_values, offsetof(definition, source.results), false},
        {"example", read_json_text, offsetof(definition, example), false},
        {0},
    };
    definition whole = {.source = {.name = name}};
    json_cursor cursor;
    if (!json_open(context, text.data, text.size, &cursor)) {
        return NULL;
    }
    cursor.code = TD_INVALID_ARGUMENT;
    td_op *op = check_utf8(cursor) && json_read_fields(&cursor, "the definition", fields, &whole) &&
                        json_finish(&cursor)
                    ? td_pipeline_compile(context, &whole.source)
                    : NULL;
    if (op) {
        op->steps = whole.steps_text;
        op->example_request = whole.example;
    }
    return op;
}
