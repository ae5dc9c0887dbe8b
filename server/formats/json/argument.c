// One argument: a value of a JSON body, or text as in a query.
#include "server/formats/json/array.h"
#include "server/formats/json/json.h"
#include "server/text/words.h"

bool json_keep_word(td_context *context, json_text text, td_value *value) {
    value->word = json_copy_text(context, text);
    return value->word != NULL;
}

bool json_starts_word(json_cursor cursor) {
    json_take(&cursor, "[");
    return json_peek(&cursor) == '"' && !element_scan(cursor.at, cursor.end, &(element){0});
}

static bool may_hold_zero(json_cursor inside) {
    for (; inside.at < inside.end && !text_is_cancelled_at(inside.context, inside.at); inside.at++) {
        if (json_starts_with(inside.at, inside.end, "\\u0000")) {
            return true;
        }
    }
    return false;
}

// A word ends at a zero byte, so a string that may hold one is a tensor, as several strings are.
static bool is_one_word(json_cursor cursor) {
    if (!json_starts_word(cursor)) {
        return false;
    }
    bool is_listed = json_take(&cursor, "[");
    json_cursor inside;
    bool has_escapes;
    return json_pass_string(&cursor, &inside, &has_escapes) && (!is_listed || json_take(&cursor, "]")) &&
           !(has_escapes && may_hold_zero(inside));
}

bool json_read_argument(json_cursor *cursor, td_value *value) {
    if (!is_one_word(*cursor)) {
        return cursor->context->error.code == TD_OK && json_read_tensor(cursor, value);
    }
    // The word keeps its shape, for an op that takes it as a string tensor.
    value->tensor = (td_tensor){.rank = json_peek(cursor) == '[', .count = 1, .shape = {1}};
    json_text word;
    return json_read_one_string(cursor, "a word", &word) && json_keep_word(cursor->context, word, value);
}

static json_cursor text_cursor(td_context *context, const char *text, size_t size) {
    return (json_cursor){context, text, text, text + size, TD_INVALID_ARGUMENT, false, false};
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

bool json_read_bare_list(td_context *context, json_text text, td_value *value) {
    char *list = td_allocate(context, text.size + 2, 1);
    if (!list || !td_copy(context, list + 1, text.data, text.size)) {
        return false;
    }
    list[0] = '[';
    list[text.size + 1] = ']';
    json_cursor cursor = text_cursor(context, list, text.size + 2);
    cursor.start++; // Offsets count from the text as it was sent.
    return json_read_tensor(&cursor, value);
}

static bool read_text(td_context *context, json_text text, td_value *value) {
    static const char *const booleans[] = {"true", "false"};
    for (size_t i = 0; i < TD_COUNT(booleans); i++) {
        if (text_is_word(text.data, text.size, booleans[i])) {
            text.data = booleans[i];
        }
    }
    json_cursor cursor = text_cursor(context, text.data, text.size);
    char first = json_peek(&cursor);
    size_t elements = count_elements(cursor);
    if (elements > 1) {
        return json_read_bare_list(context, text, value);
    }
    if (elements == 1 || first == '[' || first == '{' || first == '"') {
        return json_read_argument(&cursor, value) && json_finish(&cursor);
    }
    if (!td_keep_going(context)) {
        return false;
    }
    if (text.size > TEXT_MAX_TOKEN) {
        return td_invalid(
            context,
            "%.64s is no list of numbers, and is longer than the limit of %d bytes for a number or a word",
            value->name, TEXT_MAX_TOKEN);
    }
    if (memchr(text.data, '\0', text.size)) {
        return td_invalid(context, "%.64s holds a zero byte", value->name);
    }
    return json_keep_word(context, text, value);
}

bool json_add_text_value(td_context *context, td_values *values, const char *name, byte_span text) {
    json_text content = {text.size ? (const char *)text.data : "", text.size};
    json_cursor cursor = text_cursor(context, content.data, content.size);
    if (json_take(&cursor, "null") && json_after_space(context, cursor.at, cursor.end) == cursor.end) {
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
