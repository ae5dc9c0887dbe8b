#include "server/text/encoding.h"

#include "server/text/bounds.h"

#include <ctype.h>
#include <string.h>

#define UTF8_MARK "\xEF\xBB\xBF"
// How many UTF-16 units are converted at a time. Each gives at most three bytes.
#define BLOCK_UNITS ((size_t)4096)

size_t text_mark_size(const void *text, size_t size) {
    return size >= strlen(UTF8_MARK) && memcmp(text, UTF8_MARK, strlen(UTF8_MARK)) == 0 ? strlen(UTF8_MARK)
                                                                                        : 0;
}

static bool is_utf16(const uint8_t *data, size_t size) {
    return size >= 2 && (memcmp(data, "\xFF\xFE", 2) == 0 || memcmp(data, "\xFE\xFF", 2) == 0);
}

// The UTF-16 unit at a byte offset, in the byte order that the mark gives.
static uint16_t unit_at(const uint8_t *data, size_t at) {
    bool is_big_endian = data[0] == 0xFE;
    return (uint16_t)(data[at + !is_big_endian] << 8 | data[at + is_big_endian]);
}

text_opening text_opening_of(const uint8_t *data, size_t size) {
    size_t width = is_utf16(data, size) ? 2 : 1;
    size_t at = width == 2 ? 2 : text_mark_size(data, size);
    text_opening opening = {.has_mark = at > 0};
    for (; at + width <= TD_MIN(size, TEXT_STEP) && !opening.second; at += width) {
        unsigned character = width == 2 ? unit_at(data, at) : data[at];
        if (opening.first) {
            opening.second = character;
        } else if (character == 0) {
            break;
        } else if (character > ' ' || !isspace((int)character)) {
            opening.first = character;
        }
    }
    return opening;
}

bool text_is_printable(const uint8_t *data, size_t size) {
    for (size_t i = 0; i < TD_MIN(size, 512); i++) {
        if (data[i] < ' ' && !isspace(data[i])) {
            return false;
        }
    }
    return true;
}

// Converts the units from `*at` on, up to a block of them or to half of a surrogate pair. Gives the bytes
// written. `out` has room for any block, so libunistring does not allocate.
static size_t convert_block(const uint8_t *data, size_t size, size_t *at, uint8_t *out) {
    uint16_t units[BLOCK_UNITS];
    size_t count = TD_MIN((size - *at) / 2, BLOCK_UNITS);
    if (count == 0) {
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        units[i] = unit_at(data, *at + 2 * i);
    }
    const uint16_t *half = u16_check(units, count);
    count = half ? (size_t)(half - units) : count;
    *at += 2 * count;
    size_t written = 3 * BLOCK_UNITS;
    return count > 0 && u16_to_u8(units, count, out, &written) ? written : 0;
}

static bool convert_utf16(td_context *context, const uint8_t *data, size_t size, utf8_text *text) {
    size_t at = 0, used = 0, room = size / 2 + 4 * BLOCK_UNITS;
    uint8_t *out = td_allocate(context, room, 1);
    // A block may end within a surrogate pair, so only one that converts nothing shows a fault.
    for (size_t written = 1; out && written > 0 && td_keep_going(context);) {
        written = convert_block(data, size, &at, out + used);
        used += written;
        if (room - used < 3 * BLOCK_UNITS) {
            room += room / 4 + 3 * BLOCK_UNITS;
            out = td_resize(context, out, room, 1);
        }
    }
    if (!out || !td_keep_going(context)) {
        return false;
    }
    const char *start = (const char *)out;
    *text = (utf8_text){start, start + strlen(UTF8_MARK), start + used, .was_utf16 = true};
    if (at < size) {
        text->fault = size - at == 1 ? "the UTF-16 text ends in half of a character"
                                     : "the UTF-16 text holds half of a surrogate pair";
    }
    return true;
}

bool text_as_utf8(td_context *context, const uint8_t *data, size_t size, utf8_text *text) {
    const char *start = (const char *)data;
    *text = (utf8_text){.start = start, .first = start + text_mark_size(data, size), .end = start + size};
    return !is_utf16(data, size) || convert_utf16(context, data, size, text);
}
