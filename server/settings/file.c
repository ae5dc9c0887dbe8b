// The JSON file given with --config.
#include "server/settings/table.h"
#include "server/text/read_file.h"

#include "server/text/encoding.h"

#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// jansson keeps no positions, but it keeps the members' order. This moves to the next member's colon in
// valid JSON; nested ones do not matter, since a nested value ends the reading.
static const char *next_colon(const char *at, int *line) {
    for (bool in_string = false; *at && (in_string || *at != ':'); at++) {
        *line += *at == '\n';
        in_string ^= *at == '"';
        at += *at == '\\';
    }
    return at;
}

static bool read_member(settings *loaded, const char *key, const json_t *value, const char *source) {
    const setting *row = setting_find(key, strlen(key), SETTING_AS_KEY);
    if (!row) {
        return settings_fail("%s is not a setting%s", source,
                             setting_hint(key, strlen(key), SETTING_AS_KEY).text);
    }
    setting_text number;
    switch (json_typeof(value)) {
    case JSON_NULL:
        return true;
    case JSON_STRING:
        return setting_assign(loaded, row, json_string_value(value), source);
    case JSON_INTEGER:
    case JSON_REAL:
        // Every range ends below 2^53, where a double is exact.
        (void)snprintf(number.text, sizeof number.text, "%.16g", json_number_value(value));
        if (!setting_is_text(row)) {
            return setting_assign(loaded, row, number.text, source);
        }
        break;
    default:
        break;
    }
    if (row->kind == SETTING_WORD) {
        return settings_fail("%s must be a string, one of %s", source, setting_choices(row).text);
    }
    return settings_fail("%s must be %s", source, setting_is_text(row) ? "a string" : "a number or a string");
}

static bool read_members(settings *loaded, const char *path, const char *text, json_t *root) {
    if (!json_is_object(root)) {
        return settings_fail("%s must hold an object, such as {\"port\": 8000}", path);
    }
    int line = 1;
    for (void *member = json_object_iter(root); member; member = json_object_iter_next(root, member)) {
        const char *key = json_object_iter_key(member);
        char source[PATH_MAX + 128];
        text = next_colon(text, &line) + 1;
        (void)snprintf(source, sizeof source, "%s, line %d: \"%.64s\"", path, line, key);
        if (!read_member(loaded, key, json_object_iter_value(member), source)) {
            return false;
        }
    }
    return true;
}

static bool read_json(settings *loaded, const char *path, const char *text) {
    text += text_mark_size(text, strlen(text));
    json_error_t error;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error);
    if (!root) {
        return settings_fail("%s, line %d, column %d: not valid JSON: %s", path, error.line, error.column,
                             error.text);
    }
    bool read = read_members(loaded, path, text, root);
    json_decref(root);
    return read;
}

bool settings_read_file(settings *loaded, const char *path) {
    size_t size;
    char *text = read_file(path, &size);
    if (!text) {
        return settings_fail("cannot read the settings file %s: %s", path, strerror(errno));
    }
    bool read = memchr(text, '\0', size) ? settings_fail("%s is UTF-16 or binary; save it as UTF-8", path)
                                         : read_json(loaded, path, text);
    free(text);
    return read;
}
