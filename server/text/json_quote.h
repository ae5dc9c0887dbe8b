// Any bytes as a JSON string.
#ifndef SERVER_TEXT_JSON_QUOTE_H
#define SERVER_TEXT_JSON_QUOTE_H

#include <stddef.h>

// The most that json_quote writes for `size` bytes.
#define JSON_QUOTED_SIZE(size) (6 * (size) + 2)

// Writes any bytes as a JSON string, with U+FFFD for what is not UTF-8, and returns the end.
char *json_quote(char *out, const char *text, size_t size);

#endif
