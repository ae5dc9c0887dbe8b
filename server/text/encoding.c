#include "server/text/encoding.h"

#include "server/text/bounds.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

size_t text_mark_size(const void *text, size_t size) {
    const size_t mark_size = strlen(BYTE_ORDER_MARK);
    return size >= mark_size && memcmp(text, BYTE_ORDER_MARK, mark_size) == 0 ? mark_size : 0;
}

// Without a mark, one of the first two bytes of UTF-16 is zero.
text_units text_units_of(const uint8_t *data, size_t size) {
    if (size >= 2 && ((data[0] == 0xFF && data[1] == 0xFE) || (data[0] != 0 && data[1] == 0))) {
        return (text_units){data, size / 2, TEXT_UTF16_LITTLE};
    }
    if (size >= 2 && ((data[0] == 0xFE && data[1] == 0xFF) || (data[0] == 0 && data[1] != 0))) {
        return (text_units){data, size / 2, TEXT_UTF16_BIG};
    }
    return (text_units){data, size, TEXT_UTF8};
}

uint32_t text_unit_at(text_units text, size_t index) {
    if (index >= text.count) {
        return 0;
    }
    if (text.encoding == TEXT_UTF8) {
        return text.data[index];
    }
    const uint8_t *pair = text.data + 2 * index;
    return (uint32_t)(text.encoding == TEXT_UTF16_LITTLE ? pair[1] << 8 | pair[0] : pair[0] << 8 | pair[1]);
}

static bool has_word_at(text_units text, size_t index, const char *word) {
    while (*word && text_unit_at(text, index++) == (uint8_t)*word) {
        word++;
    }
    return *word == '\0';
}

bool text_has_any_at(text_units text, size_t index, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (has_word_at(text, index, words[i])) {
            return true;
        }
    }
    return false;
}

static size_t mark_length(text_units text) {
    if (text.encoding != TEXT_UTF8) {
        return text_unit_at(text, 0) == 0xFEFF;
    }
    return text_mark_size(text.data, text.count);
}

static bool is_space(uint32_t unit) {
    return unit == ' ' || unit == '\n' || unit == '\r' || unit == '\t';
}

bool text_find_start(text_units text, size_t *index) {
    // A binary format may start with a length whose low byte looks like text, but its high bytes are zero.
    for (size_t i = 0; i < TD_MIN(text.count, 8); i++) {
        if (text_unit_at(text, i) == 0) {
            return false;
        }
    }
    size_t at = mark_length(text);
    while (at < TEXT_STEP && is_space(text_unit_at(text, at))) {
        at++;
    }
    *index = at;
    return true;
}

size_t text_multibyte_length(const uint8_t *text, size_t size) {
    uint8_t lead = text[0];
    size_t length = 2U + (lead >= 0xE0) + (lead >= 0xF0);
    if (lead < 0xC2 || lead > 0xF4 || length > size) {
        return 0;
    }
    uint32_t code = lead & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80) {
            return 0;
        }
        code = code << 6 | (text[i] & 0x3FU);
    }
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < least[length] || code > 0x10FFFF || is_surrogate ? 0 : length;
}

size_t text_utf8_length(const char *text, size_t size) {
    const uint8_t *bytes = (const uint8_t *)text;
    size_t at = 0;
    for (size_t length = 1; at < size && length > 0; at += length) {
        length = bytes[at] < 0x80 ? 1 : text_multibyte_length(bytes + at, size - at);
    }
    return at;
}

char *text_put_utf8(char *out, uint32_t point) {
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *out++ = (char)(leads[following] | point >> 6 * following);
    while (following-- > 0) {
        *out++ = (char)(0x80 | (point >> 6 * following & 0x3F));
    }
    return out;
}

static bool transcode(td_context *context, text_units units, utf8_text *text) {
    size_t room = 0;
    for (size_t i = 0; i < units.count; i++) {
        room += text_unit_at(units, i) < 0x80 ? 1 : 3;
        if (i % TEXT_STEP == 0 && !td_keep_going(context)) {
            return false;
        }
    }
    char *out = td_allocate(context, room, 1);
    if (!out) {
        return false;
    }
    text->start = out;
    for (size_t i = 0, steps = 1; i < units.count; i++, steps++) {
        uint32_t point = text_unit_at(units, i);
        if ((point & 0xFC00) == 0xD800 && (text_unit_at(units, i + 1) & 0xFC00) == 0xDC00) {
            point = text_surrogate_pair(point, text_unit_at(units, ++i));
        } else if ((point & 0xF800) == 0xD800) {
            text->fault = "the UTF-16 text holds half of a surrogate pair";
            break;
        }
        out = text_put_utf8(out, point);
        if (steps % TEXT_STEP == 0 && !td_keep_going(context)) {
            return false;
        }
    }
    text->end = out;
    return true;
}

bool text_as_utf8(td_context *context, const uint8_t *data, size_t size, utf8_text *text) {
    text_units units = text_units_of(data, size);
    const char *start = (const char *)data;
    *text = (utf8_text){.start = start, .end = start + size, .was_utf16 = units.encoding != TEXT_UTF8};
    if (text->was_utf16 && size % 2 != 0) {
        text->fault = "the UTF-16 text ends in half of a character";
    }
    if (text->was_utf16 && !transcode(context, units, text)) {
        return false;
    }
    text->first = text->start + (mark_length(units) > 0 ? strlen(BYTE_ORDER_MARK) : 0);
    return true;
}
