// A JSON object whose keys are known.
#ifndef SERVER_FORMATS_JSON_FIELDS_H
#define SERVER_FORMATS_JSON_FIELDS_H

#include "server/text/json_cursor.h"

// `read` is not called for a null. It gets the address `offset` bytes into the object's state.
typedef struct {
    const char *key;
    json_item_fn *read;
    size_t offset;
    bool is_required;
} json_field;

// Refuses unknown, repeated and missing keys. `fields` ends in an entry with no key; `what` is as "an input".
TD_CHECKED bool json_read_fields(json_cursor *cursor, const char *what, const json_field *fields,
                                 void *state);

#endif
