// The encodings of text: byte-order marks, UTF-8, and UTF-16, which Windows shells write.
#ifndef SERVER_TEXT_ENCODING_H
#define SERVER_TEXT_ENCODING_H

#include "tensord/context.h"

typedef enum { TEXT_UTF8, TEXT_UTF16_LITTLE, TEXT_UTF16_BIG } text_encoding;

// A body's code units, for a look at its start without transcoding it.
typedef struct {
    const uint8_t *data;
    size_t count;
    text_encoding encoding;
} text_units;

// The size of the UTF-8 byte-order mark at the start, or 0.
size_t text_mark_size(const void *text, size_t size);

// The text must start with a byte-order mark or an ASCII character.
text_units text_units_of(const uint8_t *data, size_t size);

// 0 past the end.
uint32_t text_unit_at(text_units text, size_t index);
bool text_has_any_at(text_units text, size_t index, const char *const *words, size_t count);

// Finds the first unit after a byte-order mark and up to TEXT_STEP of whitespace. False where the start looks
// binary.
bool text_find_start(text_units text, size_t *index);

typedef struct {
    const char *start;
    // After the byte-order mark.
    const char *first;
    const char *end;
    bool was_utf16;
    // What is wrong with the encoding at `end`, or NULL.
    const char *fault;
} utf8_text;

// A view of UTF-8, or a copy of UTF-16. A `fault` is left for the caller to report with its place.
TD_CHECKED bool text_as_utf8(td_context *context, const uint8_t *data, size_t size, utf8_text *text);

// How many of the first bytes are well-formed UTF-8.
size_t text_utf8_length(const char *text, size_t size);

// The length of the well-formed UTF-8 character of two or more bytes at `text`, or 0.
size_t text_multibyte_length(const uint8_t *text, size_t size);

// Writes a code point as UTF-8 and returns the end.
char *text_put_utf8(char *out, uint32_t point);

static inline uint32_t text_surrogate_pair(uint32_t high, uint32_t low) {
    return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

#endif
