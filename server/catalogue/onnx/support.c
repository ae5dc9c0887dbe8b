// What a graph needs and tensord lacks, gathered for one message.
#include "server/catalogue/onnx/step.h"

#include <inttypes.h>

// By ONNX's number. Those that tensord has are spelled as it spells them.
static const char *const element_types[] = {
    NULL,        "float32",    "uint8",      "int8",         "uint16",         "int16",      "int32",
    "int64",     "string",     "bool",       "float16",      "float64",        "uint32",     "uint64",
    "complex64", "complex128", "bfloat16",   "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
    "uint4",     "int4",       "float4e2m1", "float8e8m0",   "uint2",          "int2",
};

TD_PRINTF(3, 4) static bool note(onnx_reader *reader, onnx_lack kind, const char *pattern, ...) {
    char text[160];
    va_list arguments;
    va_start(arguments, pattern);
    (void)vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    size_t size = strlen(text);
    if (name_table_find(&reader->noted_lacks, text, size)) {
        return true;
    }
    td_names_add(&reader->lacks[kind], text);
    char *copy = td_copy_text(reader->context, text, size);
    return copy && name_table_add(reader->context, &reader->noted_lacks, copy, size, copy);
}

static const char *element_type_name(int64_t element_type) {
    return (uint64_t)element_type < TD_COUNT(element_types) ? element_types[element_type] : NULL;
}

static bool find_dtype(int64_t element_type, td_dtype *dtype) {
    const char *name = element_type_name(element_type);
    return name && td_dtype_parse(name, strlen(name), dtype);
}

// 0 leaves the type open.
static bool survey_element_type(onnx_reader *reader, int64_t element_type) {
    if (element_type == 0 || find_dtype(element_type, &(td_dtype){0})) {
        return true;
    }
    const char *name = element_type_name(element_type);
    return name ? note(reader, ONNX_LACKS_DTYPE, "%s", name)
                : note(reader, ONNX_LACKS_DTYPE, "element type %" PRId64, element_type);
}

bool onnx_dtype_of(onnx_reader *reader, int64_t element_type, const char *at, td_dtype *dtype) {
    if (element_type == 0) {
        return wire_fail(&reader->source, at, "a tensor has no element type");
    }
    return find_dtype(element_type, dtype) ||
           (survey_element_type(reader, element_type) && onnx_check_supported(reader));
}

bool onnx_survey_tensor(onnx_reader *reader, const onnx_tensor *tensor) {
    return survey_element_type(reader, (tensor->values.count ? tensor->values.items : tensor)->element_type);
}

bool onnx_survey_type(onnx_reader *reader, const onnx_type *type) {
    const char *container = type->sequence.data   ? "sequence"
                            : type->map.data      ? "map"
                            : type->sparse.data   ? "sparse tensor"
                            : type->optional.data ? "optional"
                                                  : NULL;
    return container ? note(reader, ONNX_LACKS_DTYPE, "%s", container)
                     : survey_element_type(reader, type->tensor.element_type);
}

bool onnx_survey_operand(onnx_reader *reader, const char *type, td_dtype_set given, td_dtype_set allowed) {
    return !given || (given & allowed) ||
           note(reader, ONNX_LACKS_DTYPE, "%s for %s", td_dtype_name((td_dtype)__builtin_ctz(given)), type);
}

bool onnx_names_dtype(const char *attribute_key) {
    return strcmp(attribute_key, "to") == 0 || strcmp(attribute_key, "dtype") == 0 ||
           strcmp(attribute_key, "output_dtype") == 0 || strcmp(attribute_key, "precision") == 0;
}

static bool survey_attribute(onnx_reader *reader, const onnx_node *node, onnx_attribute *attribute) {
    if (attribute->tensors.count > 0) {
        return onnx_survey_tensor(reader, attribute->tensors.items);
    }
    if (!node->row || attribute->reference.size || attribute->type != ONNX_INT ||
        !onnx_names_dtype(attribute->key)) {
        return true;
    }
    int64_t element_type;
    td_dtype dtype;
    if (!onnx_attribute_integer(reader, attribute, &element_type)) {
        return false;
    }
    return find_dtype(element_type, &dtype) && dtype == TD_STRING
               ? note(reader, ONNX_LACKS_OP, "%s to string", node->row->type)
               : survey_element_type(reader, element_type);
}

static bool survey_op(onnx_reader *reader, const onnx_node *node, int64_t opset) {
    bool is_standard = onnx_is_default_domain(node->domain);
    if (node->function) {
        return true;
    }
    if (is_standard && (opset < 1 || opset > ONNX_NEWEST_OPSET)) {
        if (!note(reader, ONNX_LACKS_OPSET, "%" PRId64 " (the newest is %d)", opset, ONNX_NEWEST_OPSET)) {
            return false;
        }
    } else if (node->row && opset < node->row->since) {
        return note(reader, ONNX_LACKS_OPSET, "%" PRId64 " (%s needs %d)", opset, node->row->type,
                    node->row->since);
    }
    if (!is_standard) {
        return note(reader, ONNX_LACKS_OP, "%.*s.%.*s", WIRE_SHOWN(node->domain), WIRE_SHOWN(node->type));
    }
    return node->row || node->branches[0] ||
           note(reader, ONNX_LACKS_OP, "%.*s%s", WIRE_SHOWN(node->type),
                node->type.size && node->type.data[0] ? "" : "a node without a type");
}

bool onnx_survey_node(onnx_reader *reader, const onnx_node *node, int64_t opset) {
    for (size_t i = 0; i < node->attributes.count; i++) {
        if (!survey_attribute(reader, node, &node->attributes.items[i])) {
            return false;
        }
    }
    return survey_op(reader, node, opset);
}

bool onnx_check_supported(const onnx_reader *reader) {
    static const char *const kinds[] = {
        [ONNX_LACKS_OP] = "ops", [ONNX_LACKS_DTYPE] = "dtypes", [ONNX_LACKS_OPSET] = "opsets"};
    if (reader->noted_lacks.count == 0) {
        return true;
    }
    td_error *error = &reader->context->error;
    td_error_set(error, TD_UNSUPPORTED_FORMAT, "the ONNX graph cannot run here");
    for (size_t kind = 0; kind < ONNX_LACK_COUNT; kind++) {
        if (reader->lacks[kind].text[0]) {
            td_error_append(error, "; unsupported %s: %s", kinds[kind], reader->lacks[kind].text);
        }
    }
    return false;
}
