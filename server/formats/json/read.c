// A JSON body, or one argument's text, as named values.
#include "server/formats/definition/definition.h"
#include "server/formats/json/array.h"
#include "server/formats/json/json.h"
#include "server/formats/json/print.h"

#include <strings.h>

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

static bool keep_word(td_context *context, json_text text, td_value *value) {
    value->word = td_copy_text(context, text.data, text.size);
    return value->word != NULL;
}

static bool read_argument(json_cursor *cursor, td_value *value) {
    element token;
    if (json_peek(cursor) != '"' || element_scan(cursor->at, cursor->end, &token)) {
        return json_read_tensor(cursor, value);
    }
    json_text word;
    return json_read_string(cursor, &word) && keep_word(cursor->context, word, value);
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
        return json_skip_value(cursor, &definition) && keep_word(cursor->context, definition, value);
    }
    return value && read_argument(cursor, value);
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
    if (json_each_member(cursor, add_member, in)) {
        return true;
    }
    if (cursor->context->error.code != TD_OK) {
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

static json_cursor text_cursor(td_context *context, const char *text, size_t size) {
    return (json_cursor){context, text, text, text + size, TD_INVALID_ARGUMENT, false};
}

// How many elements, set apart by commas, make up the whole text; 0 where it is anything else.
static size_t count_elements(json_cursor cursor) {
    size_t count = 0;
    do {
        element token;
        json_peek(&cursor);
        if (!element_scan(cursor.at, cursor.end, &token) || !td_keep_going(cursor.context)) {
            return 0;
        }
        cursor.at = token.end;
        count++;
    } while (json_take(&cursor, ","));
    return cursor.at == cursor.end ? count : 0;
}

static bool read_bare_list(td_context *context, json_text text, td_value *value) {
    char *list = td_allocate(context, text.size + 2, 1);
    if (!list) {
        return false;
    }
    list[0] = '[';
    memcpy(list + 1, text.data, text.size);
    list[text.size + 1] = ']';
    json_cursor cursor = text_cursor(context, list, text.size + 2);
    cursor.start++; // Offsets count from the text as it was sent.
    return json_read_tensor(&cursor, value);
}

static bool read_text(td_context *context, json_text text, td_value *value) {
    static const char *const booleans[] = {"true", "false"};
    for (size_t i = 0; i < TD_COUNT(booleans); i++) {
        if (text.size == strlen(booleans[i]) && strncasecmp(text.data, booleans[i], text.size) == 0) {
            text.data = booleans[i];
        }
    }
    json_cursor cursor = text_cursor(context, text.data, text.size);
    char first = json_peek(&cursor);
    size_t elements = count_elements(cursor);
    if (elements > 1) {
        return read_bare_list(context, text, value);
    }
    if (elements == 1 || first == '[' || first == '{' || first == '"') {
        return read_argument(&cursor, value) && json_finish(&cursor);
    }
    if (memchr(text.data, '\0', text.size)) {
        return td_invalid(context, "%.64s holds a zero byte", value->name);
    }
    return td_keep_going(context) && keep_word(context, text, value);
}

bool json_add_text_value(td_context *context, td_values *values, const char *name, byte_span text) {
    json_text content = {text.size ? (const char *)text.data : "", text.size};
    json_cursor cursor = text_cursor(context, content.data, content.size);
    if (json_take(&cursor, "null") && json_after_space(cursor.at, cursor.end) == cursor.end) {
        return true;
    }
    td_value *value = td_values_add(context, values, name);
    if (value && read_text(context, content, value)) {
        return true;
    }
    if (context->error.code == TD_UNSUPPORTED_FORMAT) {
        context->error.code = TD_INVALID_ARGUMENT;
    }
    return false;
}
