#include "server/formats/json/fields.h"

#include "tensord/names.h"

typedef struct {
    const char *what;
    const json_field *fields;
    void *state;
    // A bit for each field.
    unsigned seen;
} object_reader;

static bool read_field(json_cursor *cursor, json_text key, void *state) {
    object_reader *object = state;
    for (unsigned i = 0; object->fields[i].key; i++) {
        if (!json_text_is(key, object->fields[i].key)) {
            continue;
        }
        if (json_take(cursor, "null")) {
            return true;
        }
        if (object->seen & 1U << i) {
            return json_fail(cursor, "%s has the key \"%.*s\" twice", object->what, JSON_SHOWN(key));
        }
        object->seen |= 1U << i;
        return object->fields[i].read(cursor, (char *)object->state + object->fields[i].offset);
    }
    if (cursor->is_response) {
        return json_skip_value(cursor, &(json_text){0});
    }
    td_names known = {{0}};
    for (const json_field *field = object->fields; field->key; field++) {
        td_names_add(&known, field->key);
    }
    return json_fail(cursor, "%s has the unknown key \"%.*s\"; it takes %s", object->what, JSON_SHOWN(key),
                     known.text);
}

bool json_read_fields(json_cursor *cursor, const char *what, const json_field *fields, void *state) {
    json_cursor opening = *cursor;
    object_reader object = {what, fields, state, 0};
    if (!json_each_member(cursor, read_field, &object)) {
        return false;
    }
    for (unsigned i = 0; fields[i].key; i++) {
        if (fields[i].is_required && !(object.seen & 1U << i)) {
            return json_fail(&opening, "%s lacks the key \"%s\"", what, fields[i].key);
        }
    }
    return true;
}
