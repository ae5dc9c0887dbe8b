// Byte-order marks and UTF-16, which Windows shells write.
#include "server/formats/json/cursor.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define CANCEL_UNITS (1 << 19)

typedef enum { UTF8, UTF16_LITTLE, UTF16_BIG } encoding;

typedef struct {
    const uint8_t *data;
    size_t count;
    encoding kind;
} code_units;

// JSON starts with an ASCII character, so without a mark one of the first two bytes of UTF-16 is zero.
static code_units units_of(const uint8_t *data, size_t size) {
    if (size >= 2 && ((data[0] == 0xFF && data[1] == 0xFE) || (data[0] != 0 && data[1] == 0))) {
        return (code_units){data, size / 2, UTF16_LITTLE};
    }
    if (size >= 2 && ((data[0] == 0xFE && data[1] == 0xFF) || (data[0] == 0 && data[1] != 0))) {
        return (code_units){data, size / 2, UTF16_BIG};
    }
    return (code_units){data, size, UTF8};
}

// 0 past the end.
static uint32_t unit_at(code_units text, size_t index) {
    if (index >= text.count) {
        return 0;
    }
    if (text.kind == UTF8) {
        return text.data[index];
    }
    const uint8_t *pair = text.data + 2 * index;
    return (uint32_t)(text.kind == UTF16_LITTLE ? pair[1] << 8 | pair[0] : pair[0] << 8 | pair[1]);
}

char *json_put_utf8(char *out, uint32_t point) {
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *out++ = (char)(leads[following] | point >> 6 * following);
    while (following-- > 0) {
        *out++ = (char)(0x80 | (point >> 6 * following & 0x3F));
    }
    return out;
}

static bool transcode(code_units text, json_cursor *cursor) {
    size_t room = 0;
    for (size_t i = 0; i < text.count; i++) {
        room += unit_at(text, i) < 0x80 ? 1 : 3;
    }
    char *out = td_allocate(cursor->context, room, 1);
    if (!out) {
        return false;
    }
    cursor->start = cursor->at = out;
    cursor->was_utf16 = true;
    for (size_t i = 0, steps = 1; i < text.count; i++, steps++) {
        uint32_t point = unit_at(text, i);
        if ((point & 0xFC00) == 0xD800 && (unit_at(text, i + 1) & 0xFC00) == 0xDC00) {
            point = json_surrogate_pair(point, unit_at(text, ++i));
        } else if ((point & 0xF800) == 0xD800) {
            cursor->at = out;
            return json_fail(cursor, "the UTF-16 text holds half of a surrogate pair");
        }
        out = json_put_utf8(out, point);
        if (steps % CANCEL_UNITS == 0 && !td_keep_going(cursor->context)) {
            return false;
        }
    }
    cursor->end = out;
    return true;
}

bool json_open(td_context *context, const uint8_t *data, size_t size, json_cursor *cursor) {
    const char *start = (const char *)data;
    *cursor = (json_cursor){context, start, start, start + size, TD_MALFORMED_BODY, false};
    code_units text = units_of(data, size);
    if (text.kind != UTF8 && size % 2 != 0) {
        cursor->at = cursor->end - 1;
        return json_fail(cursor, "the UTF-16 text ends in half of a character");
    }
    if (text.kind != UTF8 && !transcode(text, cursor)) {
        return false;
    }
    if (json_starts_with(cursor->at, cursor->end, BYTE_ORDER_MARK)) {
        cursor->at += strlen(BYTE_ORDER_MARK);
    }
    json_peek(cursor);
    return true;
}

static bool has_word_at(code_units text, size_t index, const char *word) {
    while (*word && unit_at(text, index++) == (uint8_t)*word) {
        word++;
    }
    return *word == '\0';
}

bool json_starts_like_text(const uint8_t *data, size_t size) {
    // A shell that leaves single quotes in place is best answered with an error about JSON.
    static const char *const openings[] = {"{",    "[",     "\"",   "-",   "'{",      "'[",
                                           "true", "false", "null", "NaN", "Infinity"};
    code_units text = units_of(data, size);
    // A binary format may start with a length whose low byte looks like text, but its high bytes are zero.
    for (size_t i = 0; i < TD_MIN(text.count, 8); i++) {
        if (unit_at(text, i) == 0) {
            return false;
        }
    }
    size_t at = unit_at(text, 0) == 0xFEFF;
    if (text.kind == UTF8 && has_word_at(text, 0, BYTE_ORDER_MARK)) {
        at = strlen(BYTE_ORDER_MARK);
    }
    while (unit_at(text, at) <= ' ' && json_is_space((char)unit_at(text, at))) {
        at++;
    }
    for (size_t i = 0; i < TD_COUNT(openings); i++) {
        if (has_word_at(text, at, openings[i])) {
            return true;
        }
    }
    return unit_at(text, at) - '0' <= 9 || (at == text.count && size > 0);
}
