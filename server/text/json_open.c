// The start of a JSON body, in any encoding.
#include "server/text/encoding.h"
#include "server/text/json_cursor.h"

bool json_open(td_context *context, const uint8_t *data, size_t size, json_cursor *cursor) {
    utf8_text text;
    if (!text_as_utf8(context, data, size, &text)) {
        return false;
    }
    *cursor =
        (json_cursor){context, text.start, text.first, text.end, TD_MALFORMED_BODY, text.was_utf16, false};
    if (text.fault) {
        cursor->at = cursor->end;
        return json_fail(cursor, "%s", text.fault);
    }
    json_peek(cursor);
    return true;
}
