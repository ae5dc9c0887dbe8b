// The protocol's objects, and the small values in them.
#include "server/formats/inference/reader.h"
#include "server/formats/json/array.h"
#include "tensord/names.h"

typedef struct {
    const char *what;
    const inference_field *fields;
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
        return object->fields[i].read(cursor, object->state);
    }
    td_names known = {{0}};
    for (const inference_field *field = object->fields; field->key; field++) {
        td_names_add(&known, field->key);
    }
    return json_fail(cursor, "%s has the unknown key \"%.*s\"; it takes %s", object->what, JSON_SHOWN(key),
                     known.text);
}

bool inference_read_object(json_cursor *cursor, const char *what, const inference_field *fields,
                           void *state) {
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

bool inference_read_string(json_cursor *cursor, const char *wanted, json_text *text) {
    *text = (json_text){"", 0};
    return json_peek(cursor) == '"' ? json_read_string(cursor, text) : json_expected(cursor, wanted);
}

char *inference_read_name(json_cursor *cursor) {
    json_text name;
    return inference_read_string(cursor, "a name in double quotes", &name)
               ? json_copy_name(cursor->context, name)
               : NULL;
}

bool inference_read_form(json_cursor *cursor, inference_form *form) {
    if (json_take(cursor, "true")) {
        *form = INFERENCE_AS_BINARY;
    } else if (json_take(cursor, "false")) {
        *form = INFERENCE_AS_JSON;
    } else if (!json_take(cursor, "null")) {
        return json_expected(cursor, "true or false for the choice of binary data");
    }
    return true;
}

bool inference_skip(json_cursor *cursor, void *state) {
    (void)state;
    return json_skip_value(cursor, &(json_text){0});
}

bool inference_skip_parameter(json_cursor *cursor, json_text key) {
    if (json_take(cursor, "null")) {
        return true;
    }
    if (json_text_is(key, "classification")) {
        return td_invalid(cursor->context, "the classification extension is not supported; leave the "
                                           "parameter out to get the scores themselves");
    }
    if (json_starts_with(key.data, key.data + key.size, "shared_memory_")) {
        return td_invalid(cursor->context,
                          "the shared memory extension (%.*s) is not supported; send and ask for tensors as "
                          "binary data",
                          JSON_SHOWN(key));
    }
    return inference_skip(cursor, NULL);
}
