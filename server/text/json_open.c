// The start of a JSON body, in any encoding.
#include "server/text/encoding.h"
#include "server/text/json_cursor.h"

bool json_open(td_context *context, const uint8_t *data, size_t size, json_cursor *cursor) {
    utf8_text text;
    if (!text_as_utf8(context, data, size, &text)) {
        return false;
    }
    *cursor = (json_cursor){context, text.start, text.first, text.end, TD_MALFORMED_BODY, text.was_utf16};
    if (text.fault) {
        cursor->at = cursor->end;
        return json_fail(cursor, "%s", text.fault);
    }
    json_peek(cursor);
    return true;
}

bool json_starts_like_text(const uint8_t *data, size_t size) {
    // A shell that leaves single quotes in place is best answered with an error about JSON.
    static const char *const openings[] = {"{",    "[",     "\"",   "-",   "'{",      "'[",
                                           "true", "false", "null", "NaN", "Infinity"};
    text_units text = text_units_of(data, size);
    size_t at;
    if (!text_find_start(text, &at)) {
        return false;
    }
    return text_has_any_at(text, at, openings, TD_COUNT(openings)) || text_unit_at(text, at) - '0' <= 9 ||
           (at == text.count && size > 0) || at == TEXT_STEP;
}
