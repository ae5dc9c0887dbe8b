// The pieces of the JSON scanner. None reads past the text's end, and none recurses beyond JSON_MAX_DEPTH.
#ifndef SERVER_TEXT_JSON_CURSOR_H
#define SERVER_TEXT_JSON_CURSOR_H

#include "server/text/bounds.h"

#include <string.h>

#define JSON_MAX_DEPTH 64

typedef struct {
    td_context *context;
    const char *start;
    const char *at;
    const char *end;
    // The code of an error in the text.
    td_code code;
    // The text was transcoded, and offsets in errors count the bytes of the original.
    bool was_utf16;
    // A model server wrote it. An object with known keys may then have others too, and a null element is NaN.
    bool is_response;
} json_cursor;

// Not terminated.
typedef struct {
    const char *data;
    size_t size;
} json_text;

// The arguments of "%.*s", cut short for a message.
#define JSON_SHOWN(text) (int)TD_MIN((text).size, 64), (text).data

// Starts at the first value of a body in UTF-8, or in UTF-16 behind a byte-order mark.
TD_CHECKED bool json_open(td_context *context, const uint8_t *data, size_t size, json_cursor *cursor);

static inline bool json_is_space(char c) {
    return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
}

// To a cancelled job the text seems to end within a long run of whitespace. json_fail then gives the cause.
static inline const char *json_after_space(const td_context *context, const char *at, const char *end) {
    for (; at < end && json_is_space(*at); at++) {
        if (text_is_cancelled_at(context, at)) {
            return end;
        }
    }
    return at;
}

static inline bool json_starts_with(const char *at, const char *end, const char *word) {
    return (size_t)(end - at) >= strlen(word) && memcmp(at, word, strlen(word)) == 0;
}

static inline bool json_text_is(json_text text, const char *word) {
    return text.size == strlen(word) && memcmp(text.data, word, text.size) == 0;
}

// Skips whitespace and gives the next byte, or 0 at the end.
static inline char json_peek(json_cursor *cursor) {
    cursor->at = json_after_space(cursor->context, cursor->at, cursor->end);
    return *(cursor->at < cursor->end ? cursor->at : "");
}

// Skips whitespace, and then `word` if it is next.
static inline bool json_take(json_cursor *cursor, const char *word) {
    json_peek(cursor);
    bool found = json_starts_with(cursor->at, cursor->end, word);
    cursor->at += found ? strlen(word) : 0;
    return found;
}

// Both set an error that ends in the cursor's byte offset, and give false.
bool json_fail(const json_cursor *cursor, const char *format, ...) TD_PRINTF(2, 3);
bool json_expected(const json_cursor *cursor, const char *wanted);

// JSON.stringify writes a typed array as an object with the keys "0", "1" and so on.
#define JSON_TYPED_ARRAY_ADVICE "; if that is a JavaScript typed array, convert it with Array.from"
bool json_starts_typed_array(json_cursor cursor);

// Nothing but whitespace may be left.
TD_CHECKED bool json_finish(json_cursor *cursor);

// Gives the content, which is a view of the text unless it has escapes. \u0000 is refused.
TD_CHECKED bool json_read_string(json_cursor *cursor, json_text *content);
TD_CHECKED bool json_skip_string(json_cursor *cursor);

// The two steps of json_read_string. The first checks the syntax, and `inside` then covers the text between
// the quotes. The second writes the content to `out`, which needs no more room than that text takes.
TD_CHECKED bool json_pass_string(json_cursor *cursor, json_cursor *inside, bool *has_escapes);
TD_CHECKED bool json_unescape(json_cursor inside, char *out, bool allows_zero, json_text *content);

// The same for a string that may be in a list of one. `wanted` says what it is, for the message if it is
// none.
TD_CHECKED bool json_read_one_string(json_cursor *cursor, const char *wanted, json_text *content);

// A terminated copy that the scope holds. Unlike td_copy_text it can be cancelled, so any length will do.
TD_CHECKED char *json_copy_text(td_context *context, json_text text);

// Checks the syntax of any value and gives its text.
TD_CHECKED bool json_skip_value(json_cursor *cursor, json_text *span);

// Both are called with the cursor at the value, and must move it past.
typedef bool json_member_fn(json_cursor *cursor, json_text key, void *state);
typedef bool json_item_fn(json_cursor *cursor, void *state);

// `key` lasts until `visit` returns. A visitor that gives false ends the walk, with or without an error.
TD_CHECKED bool json_each_member(json_cursor *cursor, json_member_fn *visit, void *state);
TD_CHECKED bool json_each_item(json_cursor *cursor, json_item_fn *visit, void *state);

// R writes a lone value as a list of one, and MATLAB a list of one as a lone value. These take either form,
// the first where there can be only one value and the second where there is a list.
TD_CHECKED bool json_one_item(json_cursor *cursor, json_item_fn *visit, void *state);
TD_CHECKED bool json_each_item_or_lone(json_cursor *cursor, json_item_fn *visit, void *state);

#endif
