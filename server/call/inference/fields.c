// The small values in the protocol's objects.
#include "server/call/inference/reader.h"
#include "server/formats/json/array.h"

bool inference_read_name(json_cursor *cursor, void *name) {
    const char **copy = name;
    json_text text;
    *copy = json_read_one_string(cursor, "a name in double quotes", &text)
                ? json_copy_name(cursor->context, text)
                : NULL;
    return *copy != NULL;
}

static bool read_form(json_cursor *cursor, void *state) {
    inference_form *form = state;
    if (json_take(cursor, "true")) {
        *form = INFERENCE_AS_BINARY;
    } else if (json_take(cursor, "false")) {
        *form = INFERENCE_AS_JSON;
    } else if (!json_take(cursor, "null")) {
        return json_expected(cursor, "true or false for the choice of binary data");
    }
    return true;
}

bool inference_read_form(json_cursor *cursor, inference_form *form) {
    return json_one_item(cursor, read_form, form);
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
    return inference_skip(cursor, NULL);
}
