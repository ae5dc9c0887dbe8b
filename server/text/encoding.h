// Text is UTF-8, or UTF-16 behind a byte-order mark, as Windows shells write it.
#ifndef SERVER_TEXT_ENCODING_H
#define SERVER_TEXT_ENCODING_H

#include "tensord/context.h"

#include <unistr.h>

// The size of the UTF-8 byte-order mark at the start, or 0.
size_t text_mark_size(const void *text, size_t size);

// The first two characters after a byte-order mark and whitespace. One that is missing is 0.
typedef struct {
    bool has_mark;
    unsigned first, second;
} text_opening;

text_opening text_opening_of(const uint8_t *data, size_t size);

// Whether the first 512 bytes hold no control characters but whitespace.
bool text_is_printable(const uint8_t *data, size_t size);

typedef struct {
    const char *start;
    // The first character after the byte-order mark.
    const char *first;
    const char *end;
    bool was_utf16;
    // What is wrong with the encoding at `end`, or NULL.
    const char *fault;
} utf8_text;

// Gives a view of UTF-8, or a copy of UTF-16. The caller reports a `fault`, since it knows how to name the
// place.
TD_CHECKED bool text_as_utf8(td_context *context, const uint8_t *data, size_t size, utf8_text *text);

// How many of the first bytes are well-formed UTF-8.
static inline size_t text_utf8_length(const char *text, size_t size) {
    const uint8_t *fault = u8_check((const uint8_t *)text, size);
    return fault ? (size_t)(fault - (const uint8_t *)text) : size;
}

#endif
