// What the JSON format offers to the rest of the server.
#ifndef SERVER_FORMATS_JSON_JSON_H
#define SERVER_FORMATS_JSON_JSON_H

#include "server/formats/format.h"

// Reads an argument given as text, as in a query: JSON, a list such as `2,2`, a boolean in any letter case,
// or else a word. `null` adds nothing. Errors are TD_INVALID_ARGUMENT. The value borrows `name` and `text`.
TD_CHECKED bool json_add_text_value(td_context *context, td_values *values, const char *name, byte_span text);

// Among the values from the index `from` on, makes one list of the lone numbers and booleans that came as
// text under one name. Any other repeat stays.
TD_CHECKED bool json_join_repeats(td_context *context, td_values *values, size_t from);

// The most that json_quote writes for `size` bytes.
#define JSON_QUOTED_SIZE(size) (6 * (size) + 2)

// Writes any bytes as a JSON string, with U+FFFD for what is not UTF-8, and returns the end.
char *json_quote(char *out, const char *text, size_t size);

#endif
