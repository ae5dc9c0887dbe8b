// A JSON body as named values.
#include "server/formats/definition/definition.h"
#include "server/formats/json/array.h"
#include "server/formats/json/print.h"
#include "server/formats/query.h"

// Every name is compared with every other, so their length must be bounded too.
#define MAX_NAME_SIZE 255

char *json_copy_name(td_context *context, json_text name) {
    if (name.size == 0 || name.size > MAX_NAME_SIZE) {
        td_error_set(&context->error, TD_INVALID_ARGUMENT,
                     "the name \"%.*s\" has %zu bytes, but must have 1 to %d", JSON_SHOWN(name), name.size,
                     MAX_NAME_SIZE);
        return NULL;
    }
    return td_copy_text(context, name.data, name.size);
}

static td_value *add_once(td_context *context, td_values *values, const char *name) {
    if (td_values_find(values, name)) {
        td_error_set(&context->error, TD_INVALID_ARGUMENT, "%.64s is given twice", json_label(name));
        return NULL;
    }
    return td_values_add(context, values, name);
}

static bool add_member(json_cursor *cursor, json_text key, void *state) {
    decoder *in = state;
    // A tensor's data is never an object, so that is a tensor with the name `data`.
    if (json_text_is(key, "data") && json_peek(cursor) != '{') {
        return false;
    }
    if (json_take(cursor, "null")) {
        return true;
    }
    const char *name = json_copy_name(cursor->context, key);
    td_value *value = name ? add_once(cursor->context, &in->values, name) : NULL;
    if (value && in->takes_definition && json_text_is(key, DEFINITION_ARGUMENT) && json_peek(cursor) == '{') {
        json_text definition;
        return json_skip_value(cursor, &definition) && json_keep_word(cursor->context, definition, value);
    }
    if (!value) {
        return false;
    }
    if (json_text_is(key, "results") && json_peek(cursor) == '[' && json_starts_word(*cursor)) {
        return query_check_not_control(cursor->context, name);
    }
    return json_read_argument(cursor, value);
}

static bool add_nameless(json_cursor *cursor, td_values *values) {
    td_value *value = add_once(cursor->context, values, "");
    return value && json_read_tensor(cursor, value);
}

// `dtype` and `shape` are names of arguments too, so only a `data` key shows that the object is one tensor.
// What was read before it is then read again, which is little in any object that is a sound tensor.
static bool add_object(json_cursor *cursor, decoder *in) {
    td_values *values = &in->values;
    json_cursor opening = *cursor;
    size_t count = values->count;
    if (in->op && !in->defers_refusals && json_starts_typed_array(opening) && !td_op_parameter(in->op, "0")) {
        return json_expected(cursor, "a tensor, or arguments by name");
    }
    if (json_each_member(cursor, add_member, in)) {
        return true;
    }
    if (cursor->context->error.code != TD_OK) {
        if (in->takes_definition) {
            definition_explain_bare(opening);
        }
        return false;
    }
    *cursor = opening;
    values->count = count;
    return add_nameless(cursor, values);
}

static bool decode(decoder *in, byte_span bytes) {
    json_cursor cursor;
    if (!json_open(in->context, bytes.data, bytes.size, &cursor)) {
        return false;
    }
    if (json_peek(&cursor) == '\'') {
        return json_fail(&cursor,
                         "the JSON starts with a single quote, which the shell may have left in place");
    }
    bool added = json_peek(&cursor) == '{' ? add_object(&cursor, in) : add_nameless(&cursor, &in->values);
    return added && json_finish(&cursor);
}

static bool recognise(byte_span bytes) {
    return json_starts_like_text(bytes.data, bytes.size);
}

const format format_json = {
    .name = "json",
    .media_type = "application/json",
    .recognise = recognise,
    .decode = decode,
    .encode = json_encode,
};
