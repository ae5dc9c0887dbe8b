// Decodes text from memory of exactly its size, so that a sanitizer sees any read past its end.
#ifndef TESTS_UNIT_FORMATS_JSON_READ_SUPPORT_H
#define TESTS_UNIT_FORMATS_JSON_READ_SUPPORT_H

#include "server/formats/json/json.h"
#include "tests/unit/support/binary_files.h"

#include <string.h>

static inline bool decode_bytes(td_context *context, const char *text, size_t size, td_values *values) {
    decoder in = {.context = context};
    bool decoded = format_json.decode(&in, span_copy(context, text, size));
    *values = in.values;
    return decoded;
}

static inline td_values decoded(td_context *context, const char *text) {
    td_values values;
    if (!decode_bytes(context, text, strlen(text), &values)) {
        fail_msg("%.200s: %s", text, context->error.message);
    }
    return values;
}

// Decodes, and reads every tensor in its own dtype.
static inline bool read_all(td_context *context, const char *text, size_t size, td_values *values) {
    bool sound = decode_bytes(context, text, size, values);
    for (size_t i = 0; sound && i < values->count; i++) {
        td_value *value = &values->items[i];
        sound = value->word || td_value_read(context, value, &value->tensor);
    }
    return sound;
}

static inline td_tensor tensor_in(td_context *context, const char *text) {
    td_values values;
    if (!read_all(context, text, strlen(text), &values)) {
        fail_msg("%.200s: %s", text, context->error.message);
    }
    assert_int_equal(values.count, 1);
    return values.items[0].tensor;
}

static inline void assert_refused(td_context *context, const char *text, td_code code, const char *message) {
    td_values values;
    if (read_all(context, text, strlen(text), &values)) {
        fail_msg("%.200s was accepted", text);
    }
    assert_error(context, code, message);
}

#endif
