#include "server/text/json_quote.h"

#include "server/text/encoding.h"

#include <string.h>

static char *quote_ascii(char *out, char c) {
    static const char escaped[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";
    if (c >= ' ' && c != '"' && c != '\\') {
        *out++ = c;
        return out;
    }
    *out++ = '\\';
    const char *known = memchr(escaped, c, sizeof escaped - 1);
    if (known) {
        *out++ = letters[known - escaped];
        return out;
    }
    out = mempcpy(out, "u00", 3);
    *out++ = (char)('0' + c / 16);
    *out++ = "0123456789abcdef"[c % 16];
    return out;
}

char *json_quote(char *out, const char *text, size_t size) {
    const uint8_t *bytes = (const uint8_t *)text;
    *out++ = '"';
    for (size_t at = 0; at < size;) {
        if (bytes[at] < 0x80) {
            out = quote_ascii(out, text[at++]);
            continue;
        }
        int length = u8_mblen(bytes + at, size - at);
        out = length > 0 ? mempcpy(out, bytes + at, (size_t)length) : mempcpy(out, "\xEF\xBF\xBD", 3);
        at += (size_t)TD_MAX(length, 1);
    }
    *out++ = '"';
    return out;
}
