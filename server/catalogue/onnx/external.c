// The bytes of a tensor that lie in a file beside the graph.
#include "server/catalogue/onnx/reader.h"

#include <limits.h>

static td_string entry_value(const onnx_tensor *tensor, const char *key) {
    for (size_t i = tensor->external.count; i-- > 0;) {
        if (wire_text_is(tensor->external.items[i].key, key)) {
            return tensor->external.items[i].value;
        }
    }
    return (td_string){"", 0};
}

// An entry that is absent leaves `*size` as it is.
static bool read_size(const onnx_reader *reader, const onnx_tensor *tensor, const char *key, size_t *size) {
    td_string digits = entry_value(tensor, key);
    *size = digits.size ? 0 : *size;
    for (size_t at = 0; at < digits.size; at++) {
        unsigned digit = (unsigned)digits.data[at] - '0';
        if (digit > 9 || __builtin_mul_overflow(*size, 10, size) ||
            __builtin_add_overflow(*size, digit, size)) {
            return wire_fail(&reader->source, digits.data, "the %s \"%.*s\" is not a number of bytes", key,
                             WIRE_SHOWN(digits));
        }
    }
    return true;
}

// Many tensors share a file, which is asked for once.
static const byte_span *file_at(onnx_reader *reader, td_string location) {
    td_context *context = reader->context;
    byte_span *file = name_table_find(&reader->external_files, location.data, location.size);
    if (file) {
        return file;
    }
    const char *path = td_copy_text(context, location.data, location.size);
    file = path ? td_allocate(context, 1, sizeof *file) : NULL;
    return file && reader->sources->read_bytes(reader->sources->data, context, path, file) &&
                   name_table_add(context, &reader->external_files, path, location.size, file)
               ? file
               : NULL;
}

bool onnx_external_bytes(onnx_reader *reader, const onnx_tensor *tensor, size_t size, byte_span *bytes) {
    td_string location = entry_value(tensor, "location");
    if (!reader->sources->read_bytes) {
        return td_invalid(reader->context,
                          "its data is in the file \"%.*s\", but only a graph of the folder may name a file; "
                          "save the graph without external data",
                          WIRE_SHOWN(location));
    }
    if (location.size == 0 || location.size >= PATH_MAX || memchr(location.data, 0, location.size)) {
        return wire_fail(&reader->source, tensor->bytes.data, "the location of external data is not a path");
    }
    size_t offset = 0;
    const byte_span *file =
        read_size(reader, tensor, "offset", &offset) && read_size(reader, tensor, "length", &size)
            ? file_at(reader, location)
            : NULL;
    if (!file) {
        return false;
    }
    if (offset > file->size || size > file->size - offset) {
        return td_invalid(reader->context, "it is %zu bytes from byte %zu of %.*s, which has only %zu", size,
                          offset, WIRE_SHOWN(location), file->size);
    }
    *bytes = (byte_span){file->data + offset, size, file->buffer};
    return true;
}
