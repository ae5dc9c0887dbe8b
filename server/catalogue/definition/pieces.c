// The pieces of JSON that all parts of a definition are made of.
#include "server/catalogue/definition/reader.h"
#include "server/formats/json/json.h"
#include "server/text/element.h"

#define MAX_KEY_LENGTH 256

bool definition_read_text(json_cursor *cursor, void *copy) {
    json_text text;
    const char **target = copy;
    *target = json_read_one_string(cursor, "a string", &text) ? json_copy_text(cursor->context, text) : NULL;
    return *target != NULL;
}

// One line of strict JSON, for descriptions: no blanks, and quotes around NaN and Infinity.
static const char *strict_copy(td_context *context, json_text text) {
    char *copy = td_allocate(context, text.size + 1, 2);
    char *out = copy;
    json_cursor cursor = {context, text.data, text.data, text.data + text.size, TD_INTERNAL, false, false};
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

bool definition_read_json_text(json_cursor *cursor, void *copy) {
    json_text text;
    const char **target = copy;
    *target = json_skip_value(cursor, &text) ? strict_copy(cursor->context, text) : NULL;
    return *target != NULL;
}

bool definition_defer(json_cursor *cursor, void *deferred) {
    *(json_cursor *)deferred = *cursor;
    return json_skip_value(cursor, &(json_text){0});
}

const char *definition_copy_key(json_cursor *cursor, json_text key) {
    if (key.size == 0 || key.size > MAX_KEY_LENGTH) {
        json_fail(cursor, "the name \"%.*s\" does not have 1 to %d bytes", JSON_SHOWN(key), MAX_KEY_LENGTH);
        return NULL;
    }
    return json_copy_text(cursor->context, key);
}

bool definition_read_value(definition_reader *reader, const char *name, json_text text, td_value *value) {
    reader->scratch.count = 0;
    if (!json_add_text_value(reader->context, &reader->scratch, name, span_of_text(text.data, text.size))) {
        return false;
    }
    *value = reader->scratch.count ? reader->scratch.items[0] : (td_value){0};
    return true;
}
