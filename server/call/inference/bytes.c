#include "server/call/inference/bytes.h"

#include "server/formats/binary/binary.h"
#include "tensord/strings.h"

#define LENGTH_SIZE sizeof(uint32_t)
// A shorter string is copied into the reply, which costs less than sending it as a part of its own.
#define LEAST_BORROWED ((size_t)16 << 10)

static bool refuse_cut_off(td_context *context, const td_tensor *tensor, size_t index, size_t offset) {
    return td_fail(
        context, TD_MALFORMED_BODY,
        "the string %s at byte %zu is cut off; each needs a 4-byte length and that many bytes, all "
        "within binary_data_size",
        td_position_text(tensor, index).text, offset);
}

bool inference_read_bytes(td_context *context, byte_span bytes, size_t offset, td_tensor *tensor) {
    if (tensor->count > bytes.size / LENGTH_SIZE) {
        return td_fail(context, TD_MALFORMED_BODY,
                       "BYTES %s needs a 4-byte length for each of its %zu strings, but there are %zu bytes",
                       td_tensor_shape_text(tensor).text, tensor->count, bytes.size);
    }
    td_string *records = td_strings_new(context, tensor->rank, tensor->shape, tensor);
    if (!records) {
        return false;
    }
    size_t at = 0;
    for (size_t i = 0; i < tensor->count; i++) {
        size_t left = bytes.size - at;
        if (left < LENGTH_SIZE || binary_get(bytes.data + at, LENGTH_SIZE) > left - LENGTH_SIZE) {
            return refuse_cut_off(context, tensor, i, offset + at);
        }
        records[i] = (td_string){(const char *)bytes.data + at + LENGTH_SIZE,
                                 binary_get(bytes.data + at, LENGTH_SIZE)};
        at += LENGTH_SIZE + records[i].size;
        if (!td_keep_going(context)) {
            return false;
        }
    }
    td_retain(bytes.buffer);
    return at == bytes.size ||
           td_fail(context, TD_MALFORMED_BODY, "%zu bytes follow the last string of BYTES %s, at byte %zu",
                   bytes.size - at, td_tensor_shape_text(tensor).text, offset + at);
}

bool inference_bytes_size(td_context *context, const td_tensor *tensor, size_t max_memory, size_t *size) {
    if (!td_strings_size(context, tensor, size)) {
        return false;
    }
    return (!__builtin_add_overflow(*size, tensor->count * LENGTH_SIZE, size) && *size <= max_memory) ||
           td_fail(
               context, TD_TOO_LARGE,
               "the strings of BYTES %s take more than max_memory, which is %zu; ask for fewer, or raise it",
               td_tensor_shape_text(tensor).text, max_memory);
}

bool inference_write_bytes(td_context *context, const td_tensor *tensor, reply *out) {
    for (size_t i = 0; i < tensor->count; i++) {
        td_string string = td_string_at(tensor, i);
        if (string.size > UINT32_MAX) {
            return td_fail(context, TD_NOT_ACCEPTABLE,
                           "a string of %zu bytes is too long for binary BYTES; ask for JSON", string.size);
        }
        uint8_t length[LENGTH_SIZE];
        binary_put(length, LENGTH_SIZE, string.size);
        if (!td_keep_going(context) || !reply_copy(context, out, length, LENGTH_SIZE) ||
            !(string.size < LEAST_BORROWED ? reply_copy(context, out, string.data, string.size)
                                           : reply_borrow(context, out, string.data, string.size, NULL))) {
            return false;
        }
    }
    return true;
}
