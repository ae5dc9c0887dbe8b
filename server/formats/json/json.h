// What the JSON format offers to the rest of the server.
#ifndef SERVER_FORMATS_JSON_JSON_H
#define SERVER_FORMATS_JSON_JSON_H

#include "server/formats/format.h"
#include "server/text/json_cursor.h"

// How a caller reads an object of named values, where some names mean more to it than a tensor.
typedef struct json_rules {
    // Reads the value at the cursor, in place of json_read_argument. `value` has its name.
    bool (*read_member)(json_cursor *cursor, td_value *value);
    // May replace the error of an object that could not be read. It may be NULL.
    void (*explain_failure)(json_cursor object);
    // Whether an object with the key "data" holds named values all the same. It may be NULL.
    bool (*holds_named_values)(json_cursor object);
    // Tell and read an object that holds its values in another layout, and may have more bytes after it.
    bool (*is_other_kind)(json_cursor object);
    bool (*read_other_kind)(decoder *in, byte_span file);
} json_rules;

// Reads an argument given as text, as in a query: JSON, a list such as `2,2`, a boolean in any letter case,
// or else a word. `null` adds nothing. Errors are TD_INVALID_ARGUMENT. The value borrows `name` and `text`.
TD_CHECKED bool json_add_text_value(td_context *context, td_values *values, const char *name, byte_span text);

// Among the values from the index `from` on, makes one list of the lone numbers and booleans that came as
// text under one name. Any other repeat stays.
TD_CHECKED bool json_join_repeats(td_context *context, td_values *values, size_t from);

#endif
