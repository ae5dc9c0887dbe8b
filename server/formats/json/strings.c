// Tensor data that is strings. The first pass checks the syntax and measures, and the second makes the
// records. A string is borrowed from the text unless it has escapes or is base64.
#include "tensord/strings.h"
#include "server/formats/json/array.h"

#include <inttypes.h>
#include <nettle/base64.h>

#define UNMEASURED (-1)

typedef struct {
    json_array *array;
    const char *name;
    int axis;
    int64_t position[TD_MAX_RANK];
    // The second pass's next record, and its next free byte for copies. Both are NULL in the first pass.
    td_string *record;
    char *room;
} string_walk;

bool json_starts_base64(json_cursor cursor) {
    return json_take(&cursor, "{") && json_take(&cursor, "\"b64\"") && json_take(&cursor, ":") &&
           json_peek(&cursor) == '"';
}

bool json_holds_strings(json_cursor cursor, int depth) {
    while (json_peek(&cursor) == '"' && td_keep_going(cursor.context)) {
        element token = element_scan_non_finite(cursor.at, cursor.end);
        if (token.kind == ELEMENT_NONE) {
            return true;
        }
        cursor.at = token.end;
        while (depth > 0 && json_take(&cursor, "]")) {
            depth--;
        }
        if (depth == 0 || !json_take(&cursor, ",")) {
            return false;
        }
        while (depth < TD_MAX_RANK && json_take(&cursor, "[")) {
            depth++;
        }
    }
    return json_starts_base64(cursor);
}

static json_place place_of(const string_walk *walk) {
    return json_place_of(walk->name, walk->axis, walk->position);
}

// Decodes into the walk's room, where `text` may lie too: the decoder writes behind the place that it reads.
static bool decode_base64(const json_cursor *cursor, const string_walk *walk, json_text *text) {
    struct base64_decode_ctx base64;
    base64_decode_init(&base64);
    size_t size = 0;
    bool is_sound = true;
    for (size_t at = 0; is_sound && at < text->size; at += TEXT_STEP) {
        size_t step = TD_MIN(text->size - at, TEXT_STEP);
        size_t decoded = BASE64_DECODE_LENGTH(step);
        is_sound =
            base64_decode_update(&base64, &decoded, (uint8_t *)walk->room + size, step, text->data + at);
        size += decoded;
        if (!td_keep_going(cursor->context)) {
            return false;
        }
    }
    *text = (json_text){walk->room, size};
    return (is_sound && base64_decode_final(&base64)) ||
           json_fail(cursor,
                     "%s is not base64: it takes A-Z, a-z, 0-9, + and /, padded with = to a multiple of "
                     "4, and no data: prefix",
                     place_of(walk).text);
}

// `inside` covers the text between the quotes.
static bool keep(json_cursor inside, bool has_escapes, bool is_base64, string_walk *walk) {
    json_text text = {inside.at, (size_t)(inside.end - inside.at)};
    if (!walk->record) {
        size_t unless_escaped = is_base64 ? BASE64_DECODE_LENGTH(text.size) : 0;
        walk->array->copied_size += has_escapes ? text.size : unless_escaped;
        return true;
    }
    if ((has_escapes && !json_unescape(inside, walk->room, true, &text)) ||
        (is_base64 && !decode_base64(&inside, walk, &text))) {
        return false;
    }
    walk->room += has_escapes || is_base64 ? text.size : 0;
    *walk->record++ = (td_string){text.data, text.size};
    return true;
}

static bool read_string(json_cursor *cursor, string_walk *walk) {
    bool is_base64 = json_starts_base64(*cursor) && json_take(cursor, "{") && json_skip_string(cursor) &&
                     json_take(cursor, ":");
    if (json_peek(cursor) != '"') {
        return json_fail(cursor, "%s must be a string, in quotes or as {\"b64\":\"...\"}%s",
                         place_of(walk).text, json_peek(cursor) == '[' ? ", but is a list" : "");
    }
    json_cursor inside;
    bool has_escapes;
    return json_pass_string(cursor, &inside, &has_escapes) && keep(inside, has_escapes, is_base64, walk) &&
           (!is_base64 || json_take(cursor, "}") || json_expected(cursor, "'}', as \"b64\" is the only key"));
}

static bool read_item(json_cursor *cursor, void *state);

// Each axis is as long as its first list.
static bool read_list(json_cursor *cursor, string_walk *walk) {
    if (json_peek(cursor) != '[') {
        return json_fail(cursor, "ragged nesting: %s is not a list, but the first at its depth is",
                         place_of(walk).text);
    }
    int axis = walk->axis++;
    walk->position[axis] = 0;
    if (!json_each_item(cursor, read_item, walk)) {
        return false;
    }
    walk->axis = axis;
    int64_t *length = &walk->array->shape[axis];
    if (*length == UNMEASURED) {
        *length = walk->position[axis];
    }
    return walk->position[axis] == *length ||
           json_fail(cursor,
                     "ragged nesting: %s has length %" PRId64
                     ", but the first list at its depth has length %" PRId64,
                     place_of(walk).text, walk->position[axis], *length);
}

static bool read_item(json_cursor *cursor, void *state) {
    string_walk *walk = state;
    bool was_read = walk->axis == walk->array->rank ? read_string(cursor, walk) : read_list(cursor, walk);
    if (was_read && walk->axis > 0) {
        walk->position[walk->axis - 1]++;
    }
    return was_read;
}

bool json_strings_survey(json_cursor *cursor, const char *name, json_array *array) {
    array->suggested = TD_STRING;
    for (int axis = 0; axis < array->rank; axis++) {
        array->shape[axis] = UNMEASURED;
    }
    *cursor = array->source;
    bool is_sound = read_item(cursor, &(string_walk){.array = array, .name = name});
    array->size = (size_t)(cursor->at - array->source.at);
    return is_sound;
}

bool json_strings_read(td_context *context, const json_array *array, const char *name, bool declared,
                       td_tensor *tensor) {
    json_array strings = *array;
    strings.source.context = context;
    json_cursor cursor;
    // Text that was taken for numbers is strings after all if it is only "NaN" and the like, in quotes.
    if (array->suggested != TD_STRING) {
        strings.source.code = declared ? strings.source.code : TD_INVALID_ARGUMENT;
        if (!json_strings_survey(&cursor, name, &strings)) {
            return false;
        }
    }
    string_walk walk = {.array = &strings, .name = name};
    walk.record = td_strings_new(context, tensor->rank, tensor->shape, tensor);
    walk.room = walk.record ? td_allocate(context, strings.copied_size, 1) : NULL;
    td_buffer *copies = td_buffer_of(walk.room);
    cursor = strings.source;
    if (!walk.room || !read_item(&cursor, &walk)) {
        return false;
    }
    td_retain(copies);
    td_keep_to_end(context, strings.source.at);
    return true;
}
