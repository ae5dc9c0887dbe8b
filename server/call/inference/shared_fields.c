// The extension's JSON: a tensor's parameters, and the request to register a region.
#include "server/call/inference/reader.h"

static bool read_count(json_cursor *cursor, void *count) {
    json_peek(cursor);
    return inference_take_size(cursor, count) ||
           json_expected(cursor, "a whole number of bytes, from 0 to 2^64-1");
}

// R writes a lone number as a list of one.
static bool read_bytes(json_cursor *cursor, void *count) {
    bool is_listed = json_take(cursor, "[");
    return read_count(cursor, count) && (!is_listed || json_take(cursor, "]") || json_expected(cursor, "]"));
}

static bool check_first(const json_cursor *cursor, json_text key, bool is_known) {
    return !is_known || json_fail(cursor, "the parameter %.*s comes twice", JSON_SHOWN(key));
}

bool shared_read_parameter(json_cursor *cursor, json_text key, shared_parameters *given) {
    if (json_take(cursor, "null")) {
        return true;
    }
    if (json_text_is(key, "shared_memory_region")) {
        return check_first(cursor, key, given->region) && inference_read_name(cursor, (void *)&given->region);
    }
    bool is_offset = json_text_is(key, "shared_memory_offset");
    if (!is_offset && !json_text_is(key, "shared_memory_byte_size")) {
        return td_invalid(cursor->context,
                          "the parameter %.*s is unknown; shared memory takes shared_memory_region, "
                          "shared_memory_byte_size and shared_memory_offset",
                          JSON_SHOWN(key));
    }
    bool *is_known = is_offset ? &given->has_offset : &given->has_size;
    *is_known =
        check_first(cursor, key, *is_known) && read_bytes(cursor, is_offset ? &given->offset : &given->size);
    return *is_known;
}

typedef struct {
    const char *key;
    uint64_t offset, size;
} registration;

bool shared_register(td_context *context, const char *name, const uint8_t *body, size_t size) {
    static const json_field fields[] = {
        {"key", inference_read_name, offsetof(registration, key), true},
        {"offset", read_bytes, offsetof(registration, offset), false},
        {"byte_size", read_bytes, offsetof(registration, size), true},
        {0},
    };
    json_cursor cursor;
    registration asked = {0};
    return json_open(context, body, size, &cursor) && json_read_fields(&cursor, "a region", fields, &asked) &&
           json_finish(&cursor) && regions_register(context, name, asked.key, asked.offset, asked.size);
}
