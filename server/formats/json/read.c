// A JSON body as named values.
#include "server/formats/json/array.h"
#include "server/formats/json/json.h"
#include "server/formats/json/print.h"
#include "server/formats/values.h"
#include "server/text/encoding.h"

// Every name is compared with every other, so their length must be bounded too.
#define MAX_NAME_SIZE 255

static bool is_name(json_text text) {
    return text.size > 0 && text.size <= MAX_NAME_SIZE;
}

char *json_copy_name(td_context *context, json_text name) {
    if (!is_name(name)) {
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

static bool add_argument(json_cursor *cursor, decoder *in, const char *name) {
    td_value *value = add_once(cursor->context, &in->values, name);
    return value && (in->json_rules ? in->json_rules->read_member : json_read_argument)(cursor, value);
}

static bool is_surely_used(const decoder *in, const char *name) {
    return !in->picker || in->picker->uses(in->picker, name);
}

// A member that may go unused can hold any JSON, so its end is found before it is read as a tensor. It is
// read because the caller may still find a use for it.
static bool add_spare(json_cursor *cursor, decoder *in, const char *name) {
    json_cursor inside = *cursor;
    if (!json_skip_value(cursor, &(json_text){0})) {
        return false;
    }
    inside.end = cursor->at;
    td_value value = {.name = name};
    return json_read_argument(&inside, &value) && json_finish(&inside)
               ? values_add_as(in->context, &in->values, &value, name)
               : values_add_unreadable(in, name);
}

// Whether this member shows that the whole object is one tensor. As a rule `data` does, unless it is an
// object other than a string in base64. For an op that has an argument `data`, only `dtype` or `shape` can
// show it.
static bool shows_one_tensor(json_cursor *cursor, json_text key, const decoder *in) {
    if (json_text_is(key, "data")) {
        return !values_op_declares(in->op, "data") &&
               (json_peek(cursor) != '{' || json_starts_typed_array(*cursor) || json_starts_base64(*cursor));
    }
    bool is_dtype = json_text_is(key, "dtype");
    return (is_dtype || json_text_is(key, "shape")) && values_op_declares(in->op, "data") &&
           !values_op_declares(in->op, is_dtype ? "dtype" : "shape");
}

static bool add_member(json_cursor *cursor, json_text key, void *state) {
    decoder *in = state;
    if (json_take(cursor, "null")) {
        return true;
    }
    if (in->picker && !is_name(key)) {
        return json_skip_value(cursor, &(json_text){0});
    }
    const char *name = json_copy_name(cursor->context, key);
    return name && (is_surely_used(in, name) ? add_argument(cursor, in, name) : add_spare(cursor, in, name));
}

// A caller that picks by name has no use for a nameless tensor, except in a part, whose name it takes.
static bool add_member_unless_tensor(json_cursor *cursor, json_text key, void *state) {
    const decoder *in = state;
    bool is_tensor = shows_one_tensor(cursor, key, in) && (in->is_part || is_surely_used(in, ""));
    return !is_tensor && add_member(cursor, key, state);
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
    if (in->op && !in->picker && json_starts_typed_array(opening) && !td_op_parameter(in->op, "0")) {
        return json_expected(cursor, "a tensor, or arguments by name");
    }
    if (json_each_member(cursor, add_member_unless_tensor, in)) {
        return true;
    }
    if (cursor->context->error.code != TD_OK) {
        if (in->json_rules && in->json_rules->explain_failure) {
            in->json_rules->explain_failure(opening);
        }
        return false;
    }
    *cursor = opening;
    values->count = count;
    if (in->json_rules && in->json_rules->holds_named_values && in->json_rules->holds_named_values(opening)) {
        return json_each_member(cursor, add_member, in);
    }
    return cursor->context->error.code == TD_OK && add_nameless(cursor, values);
}

// Beside other members, or for an op that has such an argument, "b64" is a name like any other.
static bool is_lone_base64(json_cursor cursor) {
    return json_starts_base64(cursor) && json_take(&cursor, "{") && json_skip_string(&cursor) &&
           json_take(&cursor, ":") && json_skip_string(&cursor) && json_take(&cursor, "}");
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
    if (in->json_rules && json_peek(&cursor) == '{' && in->json_rules->is_other_kind(cursor)) {
        return in->json_rules->read_other_kind(in, bytes);
    }
    bool has_names =
        json_peek(&cursor) == '{' && (!is_lone_base64(cursor) || values_op_declares(in->op, "b64"));
    bool added = has_names ? add_object(&cursor, in) : add_nameless(&cursor, &in->values);
    return added && json_finish(&cursor);
}

static bool recognise(byte_span bytes) {
    text_opening opening = text_opening_of(bytes.data, bytes.size);
    // A byte-order mark shows text, and only Matrix Market starts with a percent sign.
    return opening.first == '{' || opening.first == '[' || (opening.has_mark && opening.first != '%');
}

const format format_json = {
    .name = "json",
    .media_type = "application/json",
    .holds_strings = true,
    .recognise = recognise,
    .decode = decode,
    .encode = json_encode,
};
