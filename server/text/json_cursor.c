// Objects, lists and errors.
#include "server/text/json_cursor.h"

#include "server/text/element.h"

#include <stdio.h>

static size_t byte_offset(const json_cursor *cursor) {
    if (!cursor->was_utf16) {
        return (size_t)(cursor->at - cursor->start);
    }
    size_t offset = 0;
    for (const char *at = cursor->start; at < cursor->at && !text_is_cancelled_at(cursor->context, at);
         at++) {
        uint8_t byte = (uint8_t)*at;
        offset += ((byte & 0xC0) != 0x80 ? 2 : 0) + (byte >= 0xF0 ? 2 : 0);
    }
    return offset;
}

bool json_fail(const json_cursor *cursor, const char *format, ...) {
    char cause[sizeof cursor->context->error.message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    size_t offset = byte_offset(cursor);
    return td_keep_going(cursor->context) &&
           td_fail(cursor->context, cursor->code, "%s (at byte %zu)", cause, offset);
}

bool json_starts_typed_array(json_cursor cursor) {
    return json_take(&cursor, "{") && json_take(&cursor, "\"0\"") && json_take(&cursor, ":") &&
           json_peek(&cursor) != '{';
}

// What editors, word processors and Python put into text that is meant as JSON.
static const char *likely_cause(const json_cursor *cursor) {
    static const char *const causes[][2] = {
        {"//", "; JSON has no comments"},
        {"/*", "; JSON has no comments"},
        {"#", "; JSON has no comments"},
        {"```", "; remove the Markdown fence"},
        {"True", "; JSON writes it in lower case"},
        {"False", "; JSON writes it in lower case"},
        {"\xE2\x80\x9C", "; replace the typographic quote with \""},
        {"\xE2\x88\x92", "; replace the typographic minus with -"},
        {"\xC2\xA0", "; replace the no-break space with a plain one"},
    };
    for (size_t i = 0; i < TD_COUNT(causes); i++) {
        if (json_starts_with(cursor->at, cursor->end, causes[i][0])) {
            return causes[i][1];
        }
    }
    if (*cursor->at == '\0') {
        return "; UTF-16 needs a byte-order mark";
    }
    if (json_starts_typed_array(*cursor)) {
        return JSON_TYPED_ARRAY_ADVICE;
    }
    const char *before = cursor->at;
    while (before > cursor->start && json_is_space(before[-1]) &&
           !text_is_cancelled_at(cursor->context, before)) {
        before--;
    }
    bool closes = *cursor->at == ']' || *cursor->at == '}';
    return closes && before > cursor->start && before[-1] == ',' ? "; JSON allows no trailing comma" : "";
}

bool json_expected(const json_cursor *cursor, const char *wanted) {
    if (cursor->at == cursor->end) {
        return json_fail(cursor, "expected %s, but the JSON ends", wanted);
    }
    if (element_is_overlong(cursor->at, cursor->end)) {
        return json_fail(cursor, "a number is longer than the limit of %d bytes", TEXT_MAX_TOKEN);
    }
    json_text found = {cursor->at, 0};
    for (const char *at = cursor->at; at < cursor->end && found.size < 16 && *at >= ' ' && *at <= '~'; at++) {
        found.size++;
    }
    if (found.size == 0) {
        return json_fail(cursor, "expected %s, but found the byte 0x%02x%s", wanted, (uint8_t)*cursor->at,
                         likely_cause(cursor));
    }
    return json_fail(cursor, "expected %s, but found `%.*s`%s", wanted, JSON_SHOWN(found),
                     likely_cause(cursor));
}

bool json_finish(json_cursor *cursor) {
    json_peek(cursor);
    return cursor->at == cursor->end ? td_keep_going(cursor->context)
                                     : json_expected(cursor, "the end of the JSON");
}

static bool each_entry(json_cursor *cursor, bool is_object, json_item_fn *visit, void *state) {
    const char *close = is_object ? "}" : "]";
    if (!json_take(cursor, is_object ? "{" : "[")) {
        return json_expected(cursor, is_object ? "an object" : "a list");
    }
    if (json_take(cursor, close)) {
        return true;
    }
    do {
        json_peek(cursor);
        if (!td_keep_going(cursor->context) || !visit(cursor, state)) {
            return false;
        }
    } while (json_take(cursor, ","));
    return json_take(cursor, close) || json_expected(cursor, is_object ? "',' or '}'" : "',' or ']'");
}

bool json_each_item(json_cursor *cursor, json_item_fn *visit, void *state) {
    return each_entry(cursor, false, visit, state);
}

bool json_one_item(json_cursor *cursor, json_item_fn *visit, void *state) {
    bool is_listed = json_take(cursor, "[");
    json_peek(cursor);
    return visit(cursor, state) && (!is_listed || json_take(cursor, "]") ||
                                    json_expected(cursor, "']', as only one value belongs here"));
}

bool json_each_item_or_lone(json_cursor *cursor, json_item_fn *visit, void *state) {
    return json_peek(cursor) == '[' ? json_each_item(cursor, visit, state) : visit(cursor, state);
}

typedef struct {
    json_member_fn *visit;
    void *state;
} member_visitor;

static bool visit_member(json_cursor *cursor, void *state) {
    const member_visitor *visitor = state;
    if (json_peek(cursor) != '"') {
        return json_expected(cursor, "a name in double quotes");
    }
    const char *in_place = cursor->at + 1;
    json_text key;
    if (!json_read_string(cursor, &key)) {
        return false;
    }
    if (!json_take(cursor, ":")) {
        return json_expected(cursor, "':'");
    }
    json_peek(cursor);
    bool visited = visitor->visit(cursor, key, visitor->state);
    if (key.data != in_place) {
        td_free(cursor->context, (char *)key.data);
    }
    return visited;
}

bool json_each_member(json_cursor *cursor, json_member_fn *visit, void *state) {
    return each_entry(cursor, true, visit_member, &(member_visitor){visit, state});
}

static bool skip_item(json_cursor *cursor, void *depth);

static bool skip_member(json_cursor *cursor, json_text key, void *depth) {
    (void)key;
    return skip_item(cursor, depth);
}

static bool skip_item(json_cursor *cursor, void *depth) {
    char first = json_peek(cursor);
    if (first == '"') {
        return json_skip_string(cursor);
    }
    if (first == '[' || first == '{') {
        int deeper = *(const int *)depth + 1;
        if (deeper > JSON_MAX_DEPTH) {
            return json_fail(cursor, "the JSON nests deeper than %d levels", JSON_MAX_DEPTH);
        }
        return first == '[' ? json_each_item(cursor, skip_item, &deeper)
                            : json_each_member(cursor, skip_member, &deeper);
    }
    element token;
    if (element_scan(cursor->at, cursor->end, &token)) {
        cursor->at = token.end;
        return true;
    }
    return json_take(cursor, "null") || json_expected(cursor, "a value");
}

bool json_skip_value(json_cursor *cursor, json_text *span) {
    json_peek(cursor);
    span->data = cursor->at;
    bool skipped = skip_item(cursor, &(int){0});
    span->size = (size_t)(cursor->at - span->data);
    return skipped;
}
