// A definition's arguments with their defaults, and its results.
#include "server/catalogue/definition/reader.h"

// An argument or a result as it is written. `text` is the argument's name or the result's reference.
typedef struct {
    const char *text;
    const char *summary;
    td_dtype_set dtypes;
    // An argument then takes image files too. As a result, an image is its pixels.
    bool is_image;
    td_declared_shape *shape;
} declaration;

static bool read_dtype(json_cursor *cursor, void *state) {
    declaration *declared = state;
    json_text text;
    td_dtype dtype = TD_UINT8;
    if (!json_read_one_string(cursor, "a dtype", &text)) {
        return false;
    }
    declared->is_image = json_text_is(text, "image");
    if (!declared->is_image && !td_dtype_parse(text.data, text.size, &dtype)) {
        return json_fail(cursor, "the dtype \"%.*s\" is not image, %s", JSON_SHOWN(text),
                         td_dtype_set_text(TD_ALL_DTYPES).text);
    }
    declared->dtypes = TD_SET(dtype);
    return true;
}

static bool read_number_size(json_cursor *cursor, int64_t *size) {
    const char *start = cursor->at;
    for (*size = 0; cursor->at < cursor->end && *cursor->at >= '0' && *cursor->at <= '9'; cursor->at++) {
        if (__builtin_mul_overflow(*size, 10, size) ||
            __builtin_add_overflow(*size, *cursor->at - '0', size)) {
            return json_fail(cursor, "the size overflows 64 bits");
        }
    }
    return cursor->at > start || json_expected(cursor, "a whole number from 0, a name, or null for any size");
}

static bool read_size(json_cursor *cursor, void *state) {
    td_declared_shape *shape = state;
    if (shape->rank == TD_MAX_RANK) {
        return json_fail(cursor, "a shape has at most %d axes", TD_MAX_RANK);
    }
    td_declared_size *size = (td_declared_size *)&shape->sizes[shape->rank++];
    *size = (td_declared_size){.size = TD_ANY_SIZE};
    if (json_peek(cursor) != '"') {
        return json_take(cursor, "null") || read_number_size(cursor, &size->size);
    }
    return definition_read_text(cursor, &size->name) &&
           (definition_name_is_valid(size->name) ||
            json_fail(cursor, "\"%.64s\" cannot name a size: " DEFINITION_NAME_RULE, size->name));
}

static bool read_shape(json_cursor *cursor, void *target) {
    td_declared_shape *shape =
        td_allocate(cursor->context, 1, sizeof *shape + TD_MAX_RANK * sizeof *shape->sizes);
    if (!shape) {
        return false;
    }
    *shape = (td_declared_shape){.sizes = (td_declared_size *)(shape + 1)};
    *(td_declared_shape **)target = shape;
    return json_each_item_or_lone(cursor, read_size, shape);
}

// It is a string, or an object that has that string under `key`.
static bool read_declaration(json_cursor *cursor, const char *what, const char *key, declaration *declared) {
    const json_field fields[] = {
        {key, definition_read_text, offsetof(declaration, text), true},
        {"dtype", read_dtype, 0, false},
        {"shape", read_shape, offsetof(declaration, shape), false},
        {"summary", definition_read_text, offsetof(declaration, summary), false},
        {0},
    };
    return json_peek(cursor) == '{' ? json_read_fields(cursor, what, fields, declared)
                                    : definition_read_text(cursor, &declared->text);
}

typedef struct {
    definition_reader *reader;
    // From an argument's name to a cursor at its default.
    name_table defaults;
} argument_reader;

static bool note_default(json_cursor *cursor, json_text key, void *state) {
    name_table *defaults = state;
    if (name_table_find(defaults, key.data, key.size)) {
        return json_fail(cursor, "\"%.*s\" is given twice", JSON_SHOWN(key));
    }
    const char *name = definition_copy_key(cursor, key);
    json_cursor *place = name ? td_allocate(cursor->context, 1, sizeof *place) : NULL;
    return place && definition_defer(cursor, place) &&
           name_table_add(cursor->context, defaults, name, key.size, place);
}

// A default of null only makes the argument optional.
static bool read_default(definition_reader *reader, json_cursor place, td_parameter *parameter,
                         td_value *value) {
    json_cursor again = place;
    json_text text;
    parameter->optional = true;
    return json_skip_value(&place, &text) && definition_read_value(reader, parameter->name, text, value) &&
           (!td_value_is_filled(value) || definition_read_json_text(&again, &parameter->fallback));
}

static bool add_argument(json_cursor *cursor, void *state) {
    const argument_reader *arguments = state;
    definition_reader *reader = arguments->reader;
    declaration declared = {0};
    if (!read_declaration(cursor, "an argument", "name", &declared)) {
        return false;
    }
    const char *name = declared.text;
    if (definition_find(reader, name)) {
        return td_invalid(reader->context, "the argument \"%.64s\" is declared twice", name);
    }
    if (strcmp(name, "pipeline") == 0) {
        return td_invalid(reader->context, "\"pipeline\" is reserved and cannot name an argument");
    }
    if (declared.is_image && declared.shape) {
        return td_invalid(reader->context,
                          "the argument \"%.64s\" is an image, which may be files or pixels and so has no "
                          "one shape; leave out the shape, or declare uint8",
                          name);
    }
    td_parameter parameter = {.name = name,
                              .dtypes = declared.dtypes,
                              .takes_images = declared.is_image,
                              .shape = declared.shape,
                              .summary = declared.summary};
    const json_cursor *place = name_table_find(&arguments->defaults, name, strlen(name));
    td_value fallback = {0};
    if (place && !read_default(reader, *place, &parameter, &fallback)) {
        return false;
    }
    td_id value = td_graph_add_argument(reader->context, reader->graph, &parameter,
                                        parameter.fallback ? &fallback : NULL);
    return definition_add_lone_entry(reader, "an argument", name, value);
}

static bool check_default_is_declared(json_cursor *cursor, json_text key, void *state) {
    const definition_reader *reader = state;
    if (!name_table_find(&reader->entries, key.data, key.size)) {
        return td_invalid(cursor->context, "defaults has \"%.*s\", which arguments does not declare",
                          JSON_SHOWN(key));
    }
    return json_skip_value(cursor, &(json_text){0});
}

bool definition_read_arguments(definition_reader *reader, json_cursor arguments, json_cursor defaults) {
    argument_reader state = {.reader = reader};
    json_cursor again = defaults;
    return (!defaults.context || json_each_member(&defaults, note_default, &state.defaults)) &&
           (!arguments.context || json_each_item_or_lone(&arguments, add_argument, &state)) &&
           (!again.context || json_each_member(&again, check_default_is_declared, reader));
}

typedef struct {
    definition_reader *reader;
    name_table names;
} result_reader;

static td_id read_result_value(const definition_reader *reader, json_cursor *cursor, td_result *result) {
    declaration declared = {0};
    char first = json_peek(cursor);
    bool is_text = first == '{' || first == '"' || first == '[';
    if (is_text && !read_declaration(cursor, "it", "value", &declared)) {
        return 0;
    }
    if (!is_text || declared.text[0] != '$') {
        td_error_set(&reader->context->error, TD_INVALID_ARGUMENT,
                     "it must be a reference, such as \"$step\"");
        return 0;
    }
    result->summary = declared.summary;
    result->dtypes = declared.dtypes;
    result->shape = declared.shape;
    return definition_resolve(reader, declared.text + 1);
}

static bool add_result(json_cursor *cursor, json_text key, void *state) {
    result_reader *results = state;
    td_context *context = cursor->context;
    if (json_take(cursor, "null")) {
        return true;
    }
    if (name_table_find(&results->names, key.data, key.size)) {
        return json_fail(cursor, "\"%.*s\" is given twice", JSON_SHOWN(key));
    }
    td_result result = {.name = definition_copy_key(cursor, key)};
    if (!result.name || !name_table_add(context, &results->names, result.name, key.size, results)) {
        return false;
    }
    td_id value = read_result_value(results->reader, cursor, &result);
    if (!value) {
        td_error_prefix(&context->error, "the result \"%.64s\"", result.name);
        return false;
    }
    value = td_graph_check_result(context, results->reader->graph, &result, value);
    return value && td_graph_add_result(context, results->reader->graph, &result, value);
}

bool definition_read_results(definition_reader *reader, json_cursor results) {
    result_reader state = {.reader = reader};
    if (results.context && !json_each_member(&results, add_result, &state)) {
        return false;
    }
    for (size_t i = 0; state.names.count == 0 && i < reader->last_results.count; i++) {
        td_link last = reader->last_results.items[i];
        if (!td_graph_add_result(reader->context, reader->graph, &(td_result){.name = last.name},
                                 last.value)) {
            return false;
        }
    }
    return true;
}
