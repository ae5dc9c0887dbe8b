// Initializers and attributes as tensors, from each of ONNX's encodings.
#include "server/catalogue/onnx/reader.h"

enum { DIMS = 1, FLOAT_DATA = 4, INT32_DATA, STRING_DATA, INT64_DATA, DOUBLE_DATA = 10, UINT64_DATA };
enum { SPARSE_DIMS = 3 };

static wire_array typed_data(const onnx_tensor *stored, td_dtype dtype) {
    switch (dtype) {
    case TD_FLOAT32:
        return (wire_array){stored->bytes, FLOAT_DATA, WIRE_FIXED32};
    case TD_FLOAT64:
        return (wire_array){stored->bytes, DOUBLE_DATA, WIRE_FIXED64};
    case TD_STRING:
        return (wire_array){stored->bytes, STRING_DATA, WIRE_STRING};
    case TD_INT64:
        return (wire_array){stored->bytes, INT64_DATA, WIRE_VARINT};
    case TD_UINT32:
    case TD_UINT64:
        return (wire_array){stored->bytes, UINT64_DATA, WIRE_VARINT};
    default:
        return (wire_array){stored->bytes, INT32_DATA, WIRE_VARINT};
    }
}

static bool allocate(td_context *context, td_tensor *tensor) {
    return td_tensor_new(context, tensor->dtype, tensor->rank, tensor->shape, tensor);
}

static bool borrow_or_copy(td_context *context, byte_span bytes, td_tensor *tensor) {
    if ((uintptr_t)bytes.data % td_dtype_size(tensor->dtype) != 0) {
        return allocate(context, tensor) && td_copy(context, tensor->data, bytes.data, bytes.size);
    }
    tensor->data = (void *)bytes.data;
    tensor->buffer = bytes.buffer;
    return true;
}

static byte_span in_file(const onnx_reader *reader, const char *data, size_t size) {
    return (byte_span){(const uint8_t *)data, size, reader->source.file.buffer};
}

// The tensor is described already. Its elements are counted first, so that a short file cannot claim much
// memory.
static bool read_elements(onnx_reader *reader, wire_array array, td_tensor *tensor) {
    const wire_source *source = &reader->source;
    size_t count;
    const char *run;
    if (!wire_measure(source, array, &count, &run)) {
        return false;
    }
    if (count != tensor->count) {
        return wire_fail(source, array.message.data, "a tensor of shape %s holds %zu elements",
                         td_tensor_shape_text(tensor).text, count);
    }
    if (run) {
        return borrow_or_copy(reader->context, in_file(reader, run, td_tensor_bytes(tensor)), tensor);
    }
    if (tensor->dtype != TD_STRING) {
        return allocate(reader->context, tensor) &&
               wire_store(source, array, td_dtype_size(tensor->dtype), tensor->data);
    }
    td_retain(source->file.buffer); // The strings' bytes must last to the end of the job.
    td_string *records = td_strings_new(reader->context, tensor->rank, tensor->shape, tensor);
    return records && wire_store(source, array, sizeof *records, records);
}

static bool read_list(onnx_reader *reader, wire_array array, td_dtype dtype, td_tensor *list) {
    size_t count;
    return wire_measure(&reader->source, array, &count, &(const char *){0}) &&
           td_tensor_describe(reader->context, dtype, 1, (const int64_t[]){(int64_t)count}, list) &&
           read_elements(reader, array, list);
}

static bool describe(onnx_reader *reader, wire_array dims, td_dtype dtype, td_tensor *tensor) {
    td_tensor shape;
    if (!read_list(reader, dims, TD_INT64, &shape)) {
        return false;
    }
    bool is_valid = td_tensor_describe(reader->context, dtype, (int)TD_MIN(shape.count, TD_MAX_RANK + 1),
                                       shape.data, tensor);
    td_free(reader->context, shape.data);
    return is_valid;
}

static bool replace_by_result(td_context *context, const char *op, td_value *inputs, size_t count,
                              td_tensor *tensor) {
    td_values results = {0};
    if (!td_op_call(context, td_op_find(op), &(td_values){inputs, count, count}, &results)) {
        return false;
    }
    *tensor = results.items->tensor;
    td_scope_adopt(context, tensor->buffer);
    td_free(context, results.items);
    return true;
}

// A file may hold any byte for true.
static bool normalise_bools(td_context *context, td_tensor *tensor) {
    td_value inputs[] = {{.name = "x", .tensor = *tensor}, {.name = "to", .word = "bool"}};
    inputs[0].tensor.dtype = TD_UINT8;
    return replace_by_result(context, "cast", inputs, TD_COUNT(inputs), tensor);
}

static bool read_raw(onnx_reader *reader, const onnx_tensor *stored, td_tensor *tensor) {
    byte_span bytes = in_file(reader, stored->raw.data, stored->raw.size);
    if (tensor->dtype == TD_STRING) {
        return wire_fail(&reader->source, stored->bytes.data, "strings cannot be stored as raw data");
    }
    if (stored->is_external && !onnx_external_bytes(reader, stored, td_tensor_bytes(tensor), &bytes)) {
        return false;
    }
    if (bytes.size != td_tensor_bytes(tensor)) {
        return wire_fail(&reader->source, stored->bytes.data, "%s %s needs %zu bytes, but has %zu",
                         td_dtype_name(tensor->dtype), td_tensor_shape_text(tensor).text,
                         td_tensor_bytes(tensor), bytes.size);
    }
    return borrow_or_copy(reader->context, bytes, tensor);
}

static bool read_dense(onnx_reader *reader, const onnx_tensor *stored, td_tensor *tensor) {
    td_dtype dtype = TD_BOOL;
    if (!onnx_dtype_of(reader, stored->element_type, stored->bytes.data, &dtype) ||
        !describe(reader, (wire_array){stored->bytes, DIMS, WIRE_VARINT}, dtype, tensor)) {
        return false;
    }
    bool is_read = stored->is_external || stored->raw.size > 0
                       ? read_raw(reader, stored, tensor)
                       : read_elements(reader, typed_data(stored, dtype), tensor);
    return is_read && (dtype != TD_BOOL || normalise_bools(reader->context, tensor));
}

// The indices are either rows of coordinates, or offsets into the flattened tensor.
static bool read_sparse(onnx_reader *reader, const onnx_tensor *stored, td_tensor *tensor) {
    td_context *context = reader->context;
    td_value inputs[] = {{.name = "indices"}, {.name = "values"}, {.name = "shape"}};
    td_tensor dense;
    if (stored->indices.count != 1 || stored->values.count != 1) {
        return wire_fail(&reader->source, stored->bytes.data, "a sparse tensor needs values and indices");
    }
    if (!read_dense(reader, stored->indices.items, &inputs[0].tensor) ||
        !read_dense(reader, stored->values.items, &inputs[1].tensor) ||
        !describe(reader, (wire_array){stored->bytes, SPARSE_DIMS, WIRE_VARINT}, inputs[1].tensor.dtype,
                  &dense)) {
        return false;
    }
    bool is_flat = inputs[0].tensor.rank == 1;
    const int64_t count = (int64_t)dense.count, rank = is_flat ? 1 : dense.rank;
    return td_tensor_from(context, TD_INT64, 1, &rank, is_flat ? &count : dense.shape, &inputs[2].tensor) &&
           replace_by_result(context, "sparse_to_dense", inputs, TD_COUNT(inputs), tensor) &&
           td_tensor_describe(context, dense.dtype, dense.rank, dense.shape, tensor);
}

const td_value *onnx_tensor_value(onnx_reader *reader, onnx_tensor *tensor) {
    if (tensor->decoded) {
        return tensor->decoded;
    }
    td_value *value = td_allocate_zeroed(reader->context, 1, sizeof *value);
    if (value && (tensor->values.count ? read_sparse : read_dense)(reader, tensor, &value->tensor)) {
        tensor->decoded = value;
    } else if (tensor->name.text.size > 0) {
        td_error_prefix(&reader->context->error, "the tensor \"%.*s\"", WIRE_SHOWN(tensor->name.text));
    }
    return tensor->decoded;
}

// A writer may leave out a lone value that is zero or empty.
static bool make_scalar(td_context *context, td_tensor *list) {
    static const uint64_t zero;
    if (list->count == 0) {
        return td_tensor_from(context, list->dtype, 0, list->shape, &zero, list);
    }
    list->data = (char *)list->data + (list->count - 1) * td_dtype_size(list->dtype);
    return td_tensor_describe(context, list->dtype, 0, list->shape, list);
}

static bool read_plain_attribute(onnx_reader *reader, const onnx_attribute *attribute, td_tensor *tensor) {
    static const struct {
        uint32_t number;
        wire_encoding encoding;
        td_dtype dtype;
    } fields[] = {
        [ONNX_FLOAT] = {2, WIRE_FIXED32, TD_FLOAT32}, [ONNX_FLOATS] = {7, WIRE_FIXED32, TD_FLOAT32},
        [ONNX_INT] = {3, WIRE_VARINT, TD_INT64},      [ONNX_INTS] = {8, WIRE_VARINT, TD_INT64},
        [ONNX_STRING] = {4, WIRE_STRING, TD_STRING},  [ONNX_STRINGS] = {9, WIRE_STRING, TD_STRING},
    };
    uint64_t type = (uint64_t)attribute->type;
    if (type >= TD_COUNT(fields) || fields[type].number == 0) {
        return wire_fail(&reader->source, attribute->bytes.data,
                         "the attribute %.64s holds no numbers, strings or tensor", attribute->key);
    }
    wire_array array = {attribute->bytes, fields[type].number, fields[type].encoding};
    return read_list(reader, array, fields[type].dtype, tensor) &&
           (type >= ONNX_FLOATS || make_scalar(reader->context, tensor));
}

const td_value *onnx_attribute_value(onnx_reader *reader, onnx_attribute *attribute) {
    if ((attribute->type == ONNX_TENSOR || attribute->type == ONNX_SPARSE_TENSOR) &&
        attribute->tensors.count) {
        return onnx_tensor_value(reader, attribute->tensors.items);
    }
    if (!attribute->decoded) {
        td_value *value = td_allocate_zeroed(reader->context, 1, sizeof *value);
        attribute->decoded = value && read_plain_attribute(reader, attribute, &value->tensor) ? value : NULL;
    }
    return attribute->decoded;
}

bool onnx_attribute_integer(onnx_reader *reader, onnx_attribute *attribute, int64_t *integer) {
    if (attribute->type != ONNX_INT) {
        return td_invalid(reader->context, "the attribute %.64s must be one integer", attribute->key);
    }
    const td_value *value = onnx_attribute_value(reader, attribute);
    *integer = value ? *(const int64_t *)value->tensor.data : 0;
    return value != NULL;
}
