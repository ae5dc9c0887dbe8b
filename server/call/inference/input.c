// One item of `inputs`, with its data in the JSON or after it.
#include "server/call/inference/bytes.h"
#include "server/call/inference/reader.h"
#include "server/formats/binary/binary.h"
#include "server/formats/json/array.h"
#include "server/formats/values.h"
#include "tensord/names.h"

#include <inttypes.h>

// The keys may come in any order, so nothing is converted before the object ends.
typedef struct {
    const char *name;
    json_text datatype;
    td_tensor declared;
    bool has_data;
    // The query picks inputs, so this one may go unused.
    bool is_spare;
    // The data was passed over, so only its `source` is set.
    bool is_skipped;
    json_array data;
    bool is_binary;
    uint64_t binary_size;
    shared_parameters shared;
} input_object;

static bool read_datatype(json_cursor *cursor, void *state) {
    return json_read_one_string(cursor, "a datatype such as \"FP32\"", &((input_object *)state)->datatype);
}

static bool read_shape(json_cursor *cursor, void *state) {
    input_object *input = state;
    return json_read_shape(cursor, input->name, &input->declared);
}

static bool starts_with_string(json_cursor cursor) {
    for (int depth = 0; depth < TD_MAX_RANK && json_take(&cursor, "["); depth++) {
    }
    return json_peek(&cursor) == '"';
}

// Strings that may go unused are only passed over here, so that a fault in them need not fail the request.
static bool read_data(json_cursor *cursor, void *state) {
    input_object *input = state;
    input->has_data = true;
    input->is_skipped = input->is_spare && starts_with_string(*cursor);
    input->data.source = *cursor;
    return input->is_skipped ? inference_skip(cursor, NULL)
                             : json_array_survey(cursor, input->name, &input->data);
}

bool inference_take_size(json_cursor *cursor, uint64_t *size) {
    element token;
    if (!element_scan(cursor->at, cursor->end, &token) || token.kind != ELEMENT_NUMBER ||
        element_store(&token, TD_UINT64, size, 0) != ELEMENT_FITS) {
        return false;
    }
    cursor->at = token.end;
    return true;
}

static bool read_binary_size(json_cursor *cursor, void *state) {
    input_object *input = state;
    if (input->is_binary || !inference_take_size(cursor, &input->binary_size)) {
        return json_expected(cursor, "one binary_data_size, a whole number of bytes");
    }
    input->is_binary = true;
    return true;
}

static bool read_parameter(json_cursor *cursor, json_text key, void *input) {
    if (shared_is_parameter(key)) {
        return shared_read_parameter(cursor, key, &((input_object *)input)->shared);
    }
    if (!json_text_is(key, "binary_data_size")) {
        return inference_skip_parameter(cursor, key);
    }
    return json_take(cursor, "null") || json_one_item(cursor, read_binary_size, input);
}

static bool read_parameters(json_cursor *cursor, void *state) {
    return json_each_member(cursor, read_parameter, state);
}

static bool refuse_datatype(td_context *context, const input_object *input) {
    td_names known = {{0}};
    for (td_dtype each = 0; each < TD_DTYPE_COUNT; each++) {
        td_names_add(&known, td_dtype_protocol_name(each));
    }
    return td_fail(context, TD_UNSUPPORTED_FORMAT,
                   "%.64s has the datatype \"%.*s\", which is not supported; use one of %s", input->name,
                   JSON_SHOWN(input->datatype), known.text);
}

static bool take_binary(inference_reader *reader, uint64_t size, td_tensor *tensor) {
    td_context *context = reader->in->context;
    if (tensor->dtype != TD_STRING && size != td_tensor_bytes(tensor)) {
        return td_fail(context, TD_MALFORMED_BODY,
                       "binary_data_size is %" PRIu64 ", but %s %s takes %zu bytes", size,
                       td_dtype_protocol_name(tensor->dtype), td_tensor_shape_text(tensor).text,
                       td_tensor_bytes(tensor));
    }
    if (size > 0 && !reader->request->headers[HEADER_INFERENCE_LENGTH]) {
        return td_fail(context, TD_MALFORMED_BODY,
                       "binary data needs the header " INFERENCE_LENGTH_HEADER
                       ", with the length of the JSON");
    }
    size_t offset = reader->binary_at;
    byte_span bytes = span_from(reader->body, offset);
    bytes.size = TD_MIN(bytes.size, size);
    reader->binary_at += bytes.size;
    if (tensor->dtype != TD_STRING) {
        return binary_read(context, bytes, offset, BINARY_LITTLE_ENDIAN, tensor);
    }
    if (bytes.size < size) {
        return td_fail(context, TD_MALFORMED_BODY,
                       "binary_data_size is %" PRIu64 ", but only %zu bytes are left", size, bytes.size);
    }
    return inference_read_bytes(context, bytes, offset, tensor);
}

// An input of an unknown datatype may be unused, and then those after it must still find their bytes.
static bool pass_over(inference_reader *reader, const input_object *input) {
    size_t left = reader->body.size - reader->binary_at;
    if (input->binary_size > left) {
        return td_fail(reader->in->context, TD_MALFORMED_BODY,
                       "%.64s: binary_data_size is %" PRIu64 ", but only %zu bytes are left", input->name,
                       input->binary_size, left);
    }
    reader->binary_at += input->binary_size;
    return true;
}

static bool take_shared(inference_reader *reader, const input_object *input, td_dtype dtype,
                        td_tensor *tensor) {
    td_context *context = reader->in->context;
    if (input->has_data || input->is_binary) {
        return td_invalid(context,
                          "%.64s is in shared memory, so it takes neither \"data\" nor binary_data_size",
                          input->name);
    }
    if (!td_tensor_describe(context, dtype, input->declared.rank, input->declared.shape, tensor) ||
        !shared_read_input(context, &reader->call->shared, &input->shared, tensor)) {
        td_error_prefix(&context->error, "%.64s", input->name);
        return false;
    }
    return true;
}

static bool convert(inference_reader *reader, input_object *input, td_dtype dtype, td_value *value) {
    td_context *context = reader->in->context;
    if (shared_is_asked(&input->shared)) {
        return take_shared(reader, input, dtype, &value->tensor);
    }
    if (input->has_data == input->is_binary) {
        return td_fail(context, TD_MALFORMED_BODY,
                       "%.64s needs either \"data\" or the parameter \"binary_data_size\", but has %s",
                       input->name, input->has_data ? "both" : "neither");
    }
    if (input->has_data) {
        json_cursor cursor = input->data.source;
        return (!input->is_skipped || json_array_survey(&cursor, input->name, &input->data)) &&
               json_array_to_value(&input->data, &dtype, &input->declared, value);
    }
    if (!td_tensor_describe(context, dtype, input->declared.rank, input->declared.shape, &value->tensor) ||
        !take_binary(reader, input->binary_size, &value->tensor)) {
        td_error_prefix(&context->error, "%.64s", input->name);
        return false;
    }
    return true;
}

bool inference_read_input(json_cursor *cursor, void *reader) {
    static const json_field fields[] = {
        {"name", inference_read_name, offsetof(input_object, name), true},
        {"shape", read_shape, 0, true},
        {"datatype", read_datatype, 0, true},
        {"data", read_data, 0, false},
        {"parameters", read_parameters, 0, false},
        {0},
    };
    inference_reader *request = reader;
    decoder *in = request->in;
    const char *what = cursor->is_response ? "an output" : "an input";
    input_object input = {.name = what, .is_spare = in->picker != NULL};
    if (!json_read_fields(cursor, what, fields, &input)) {
        return false;
    }
    td_dtype dtype;
    if (!td_dtype_parse(input.datatype.data, input.datatype.size, &dtype)) {
        refuse_datatype(in->context, &input);
        return values_add_refusal(in, input.name) && pass_over(request, &input);
    }
    td_value value = {.name = input.name, .pipeable = true};
    size_t binary_at = request->binary_at;
    if (!convert(request, &input, dtype, &value)) {
        // Faulty strings may go unused too.
        request->binary_at = binary_at;
        return dtype == TD_STRING && values_add_unreadable(in, input.name) && pass_over(request, &input);
    }
    return values_add_as(in->context, &in->values, &value, input.name);
}
