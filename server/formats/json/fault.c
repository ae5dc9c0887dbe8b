// The error messages for faults that the second pass finds.
#include "server/formats/json/array.h"

#include <inttypes.h>
#include <stdio.h>

json_place json_place_of(const char *name, int axes, const int64_t *position) {
    json_place place;
    (void)snprintf(place.text, sizeof place.text, "%.64s%s", name[0] || !axes ? json_label(name) : "element ",
                   axes ? td_list_text(axes, position).text : "");
    return place;
}

static json_cursor cursor_at(td_context *context, const json_array *array, const json_fault *fault) {
    json_cursor cursor = array->source;
    cursor.context = context;
    cursor.at = fault->at;
    return cursor;
}

static bool starts_element(const json_cursor *cursor) {
    element token;
    return element_scan(cursor->at, cursor->end, &token);
}

static bool expected_in(const json_cursor *cursor, const char *wanted, const char *place) {
    char text[sizeof(json_place) + 80];
    (void)snprintf(text, sizeof text, "%s %s", wanted, place);
    return json_expected(cursor, text);
}

static bool report_element(json_cursor *cursor, const json_array *array, const char *name,
                           const json_fault *fault) {
    json_place place = json_place_of(name, array->rank, fault->position);
    if (json_starts_with(cursor->at, cursor->end, "null")) {
        return json_fail(cursor, "%s is null; write \"NaN\", \"Infinity\" or \"-Infinity\" for those values",
                         place.text);
    }
    if (json_peek(cursor) == '[') {
        return json_fail(cursor, "ragged nesting: %s is a list, but the first at its depth is a number",
                         place.text);
    }
    if (json_peek(cursor) == ']' && array->rank > 0 && fault->position[fault->axis] == 0) {
        return json_fail(cursor, "ragged nesting: %s is empty, but the first list at its depth is not",
                         json_place_of(name, fault->axis, fault->position).text);
    }
    element token;
    if (json_peek(cursor) == '"' && element_scan(cursor->at + 1, cursor->end, &token) &&
        json_starts_with(token.end, cursor->end, "\"")) {
        return json_fail(cursor, "%s is a string; write a number or a boolean without quotes", place.text);
    }
    return expected_in(cursor, "a number or a boolean for", place.text);
}

static bool report_close(json_cursor *cursor, const json_array *array, const char *place, int axis) {
    bool should_be_empty = array->is_empty && axis == array->rank - 1;
    json_cursor next = *cursor;
    bool has_more = (should_be_empty || json_take(&next, ",")) &&
                    (json_peek(&next) == '[' || starts_element(&next) || json_take(&next, "null"));
    if (has_more) {
        return json_fail(cursor,
                         "ragged nesting: %s is longer than the first list at its depth, which has "
                         "length %" PRId64,
                         place, should_be_empty ? 0 : array->shape[axis]);
    }
    return expected_in(cursor, "']' to close", place);
}

bool json_report_syntax(td_context *context, const json_array *array, const char *name,
                        const json_fault *fault) {
    json_cursor cursor = cursor_at(context, array, fault);
    json_place place = json_place_of(name, fault->axis, fault->position);
    int64_t length = array->shape[fault->axis];
    switch (fault->kind) {
    case JSON_WANTS_OPEN:
        if (starts_element(&cursor)) {
            return json_fail(&cursor, "ragged nesting: %s is a number, but the first at its depth is a list",
                             place.text);
        }
        return expected_in(&cursor, "'[' to open", place.text);
    case JSON_WANTS_CLOSE:
        return report_close(&cursor, array, place.text, fault->axis);
    case JSON_WANTS_COMMA:
        if (json_peek(&cursor) == ']' && length != JSON_UNKNOWN_LENGTH) {
            return json_fail(&cursor,
                             "ragged nesting: %s has length %" PRId64
                             ", but the first list at its depth has length %" PRId64,
                             place.text, fault->position[fault->axis], length);
        }
        return expected_in(&cursor, "',' or ']' in", place.text);
    default:
        return report_element(&cursor, array, name, fault);
    }
}

bool json_report_value(td_context *context, const json_array *array, const char *name,
                       const json_fault *fault, td_dtype dtype, bool declared) {
    json_cursor cursor = cursor_at(context, array, fault);
    cursor.code = declared ? cursor.code : TD_INVALID_ARGUMENT;
    element token;
    if (!element_scan(cursor.at, cursor.end, &token)) {
        return report_element(&cursor, array, name, fault);
    }
    // The integers of an untyped tensor may need both a sign and 64 bits, which neither int64 nor uint64
    // gives.
    bool needs_dtype = !declared && dtype == TD_UINT64 && array->suggested == TD_UINT64;
    bool too_wide = td_dtype_in(dtype, TD_INTEGERS) && element_is_beyond_64_bits(&token);
    return json_fail(&cursor, "%s is %s%s", json_place_of(name, array->rank, fault->position).text,
                     element_objection(&token, dtype).text,
                     needs_dtype || too_wide ? "; to round it, declare \"dtype\":\"float64\"" : "");
}
