// Tensors as values: tensor objects, declared shapes, and untyped data that waits for its dtype.
#include "server/formats/json/array.h"

// Untyped data up to this size is checked at once, by reading it in the dtype that it suggests. Larger data
// is checked as it is read, to save a pass.
#define CHECKED_AT_ONCE 4096

// Jobs share the literals of a pipeline, so reading one changes nothing in it, not even a reference count.
typedef struct {
    td_literal base;
    json_array array;
    int rank;
    int64_t shape[TD_MAX_RANK];
    bool has_elements;
    uint64_t elements[];
} literal;

static bool read_literal(td_context *context, const td_literal *base, const char *name, td_dtype dtype,
                         td_tensor *tensor) {
    const literal *untyped = (const literal *)base;
    if (untyped->has_elements && dtype == untyped->array.suggested) {
        return td_tensor_from(context, dtype, untyped->rank, untyped->shape, untyped->elements, tensor);
    }
    return td_tensor_describe(context, dtype, untyped->rank, untyped->shape, tensor) &&
           json_array_read(context, &untyped->array, name, false, tensor);
}

static bool keep_as_literal(td_context *context, const json_array *array, td_value *value) {
    bool is_read = array->rank > 0 && array->size <= CHECKED_AT_ONCE && !array->is_empty;
    literal *untyped =
        td_allocate(context, 1, sizeof *untyped + (is_read ? td_tensor_bytes(&value->tensor) : 0));
    if (!untyped || !td_keep_going(context)) {
        return false;
    }
    // A value that the suggested dtype cannot hold is no fault yet, since the op may want another.
    untyped->has_elements = is_read && json_array_try(array, untyped->elements);
    if ((is_read || array->is_empty) && !untyped->has_elements &&
        !json_array_check(context, array, value->name)) {
        return false;
    }
    untyped->base = (td_literal){.read = read_literal};
    untyped->array = *array;
    untyped->rank = value->tensor.rank;
    memcpy(untyped->shape, value->tensor.shape, sizeof untyped->shape);
    value->literal = &untyped->base;
    return true;
}

json_text json_lone_text(const td_value *value) {
    if (!value->literal || value->literal->read != read_literal || value->pipeable) {
        return (json_text){0};
    }
    const json_array *array = &((const literal *)value->literal)->array;
    // The code for errors tells the source: it is TD_MALFORMED_BODY for a JSON body or file.
    bool came_as_text = array->source.code == TD_INVALID_ARGUMENT;
    return came_as_text && array->rank == 0 ? (json_text){array->source.at, array->size} : (json_text){0};
}

// Whether data of the written shape may have the declared one. Flat data needs only the same count. JSON
// cannot show the axes after an empty one, so empty data only has to match the first axes.
static bool matches(const td_tensor *written, const td_tensor *declared) {
    if (written->rank <= 1 && written->count == declared->count) {
        return true;
    }
    return (written->count == 0 ? written->rank <= declared->rank : written->rank == declared->rank) &&
           memcmp(written->shape, declared->shape, (size_t)written->rank * sizeof(int64_t)) == 0;
}

static bool take_declared_shape(const json_array *array, const td_tensor *declared, td_value *value) {
    td_context *context = array->source.context;
    td_tensor written = value->tensor;
    if (!td_tensor_describe(context, written.dtype, declared->rank, declared->shape, &value->tensor)) {
        td_error_prefix(&context->error, "%.64s", json_label(value->name));
        return false;
    }
    if (matches(&written, &value->tensor)) {
        return true;
    }
    // Faulty text gives a shape that means nothing, so a fault in the syntax is reported first.
    return (array->suggested == TD_STRING || json_array_check(context, array, value->name)) &&
           json_fail(&array->source, "%.64s declares shape %s with %zu elements, but its data has shape %s",
                     json_label(value->name), td_tensor_shape_text(&value->tensor).text, value->tensor.count,
                     td_tensor_shape_text(&written).text);
}

bool json_array_to_value(const json_array *array, const td_dtype *dtype, const td_tensor *declared,
                         td_value *value) {
    td_context *context = array->source.context;
    td_tensor *tensor = &value->tensor;
    memcpy(tensor->shape, array->shape, sizeof tensor->shape);
    if (array->is_empty) {
        tensor->shape[array->rank - 1] = 0;
    }
    if (!td_tensor_describe(context, dtype ? *dtype : array->suggested, array->rank, tensor->shape, tensor) ||
        (declared && !take_declared_shape(array, declared, value))) {
        return false;
    }
    // Strings can take no other dtype, so there is nothing to wait for.
    return dtype || array->suggested == TD_STRING ? json_array_read(context, array, value->name, true, tensor)
                                                  : keep_as_literal(context, array, value);
}

static bool read_dtype(json_cursor *cursor, const char *name, td_dtype *dtype) {
    json_text text;
    return json_read_one_string(cursor, "a dtype such as \"float32\"", &text) &&
           (td_dtype_parse(text.data, text.size, dtype) ||
            td_fail(cursor->context, TD_UNSUPPORTED_FORMAT,
                    "%.64s has the dtype \"%.*s\", which is not supported; use %s", json_label(name),
                    JSON_SHOWN(text), td_dtype_set_text(TD_ALL_DTYPES).text));
}

typedef struct {
    const char *name;
    td_tensor *declared;
} shape_reader;

static bool read_dimension(json_cursor *cursor, void *state) {
    const shape_reader *reader = state;
    td_tensor *declared = reader->declared;
    if (declared->rank == TD_MAX_RANK) {
        return json_fail(cursor, "the shape of %.64s has more than %d axes, the highest rank",
                         json_label(reader->name), TD_MAX_RANK);
    }
    element token;
    if (!element_scan(cursor->at, cursor->end, &token) || token.kind != ELEMENT_NUMBER) {
        return json_expected(cursor, "an integer in a shape such as [2,3]");
    }
    if (element_store(&token, TD_INT64, declared->shape, (size_t)declared->rank++) != ELEMENT_FITS) {
        return json_fail(cursor, "a dimension of %.64s is %s", json_label(reader->name),
                         element_objection(&token, TD_INT64).text);
    }
    cursor->at = token.end;
    return true;
}

bool json_read_shape(json_cursor *cursor, const char *name, td_tensor *declared) {
    declared->rank = 0;
    return json_each_item_or_lone(cursor, read_dimension, &(shape_reader){name, declared});
}

typedef struct {
    const char *name;
    bool has_dtype, has_shape, has_data;
    td_dtype dtype;
    td_tensor declared;
    json_array data;
} tensor_object;

static bool first_time(const json_cursor *cursor, const tensor_object *object, json_text key, bool *seen) {
    bool repeated = *seen;
    *seen = true;
    return !repeated ||
           json_fail(cursor, "%.64s has the key \"%.*s\" twice", json_label(object->name), JSON_SHOWN(key));
}

static bool read_member(json_cursor *cursor, json_text key, void *state) {
    tensor_object *object = state;
    if (json_text_is(key, "data")) {
        return first_time(cursor, object, key, &object->has_data) &&
               json_array_survey(cursor, object->name, &object->data);
    }
    if (json_text_is(key, "dtype")) {
        return json_take(cursor, "null") || (first_time(cursor, object, key, &object->has_dtype) &&
                                             read_dtype(cursor, object->name, &object->dtype));
    }
    if (json_text_is(key, "shape")) {
        return json_take(cursor, "null") || (first_time(cursor, object, key, &object->has_shape) &&
                                             json_read_shape(cursor, object->name, &object->declared));
    }
    return json_fail(
        cursor, "%.64s has the unknown key \"%.*s\"; a tensor object takes dtype, shape and data%s",
        json_label(object->name), JSON_SHOWN(key),
        object->name[0] ? "" : ", so put other arguments in the query or give the tensor a name");
}

bool json_read_tensor(json_cursor *cursor, td_value *value) {
    // A JavaScript typed array goes to the reader of lists too, whose error says how to convert it.
    if (json_peek(cursor) != '{' || json_starts_typed_array(*cursor) || json_starts_base64(*cursor)) {
        json_array array;
        return json_array_survey(cursor, value->name, &array) &&
               json_array_to_value(&array, NULL, NULL, value);
    }
    tensor_object object = {.name = value->name};
    json_cursor opening = *cursor;
    if (!json_each_member(cursor, read_member, &object)) {
        return false;
    }
    if (!object.has_data) {
        return json_fail(&opening, "%.64s is an object without the key \"data\"", json_label(value->name));
    }
    value->pipeable = true;
    return json_array_to_value(&object.data, object.has_dtype ? &object.dtype : NULL,
                               object.has_shape ? &object.declared : NULL, value);
}
