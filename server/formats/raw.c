// One tensor's little-endian bytes, described by the headers Tensor-Dtype and Tensor-Shape.
#include "server/formats/binary/binary.h"
#include "server/formats/binary/header_text.h"
#include "server/formats/values.h"

static bool read_dtype(td_context *context, const char *text, td_dtype *dtype) {
    if (!text) {
        return td_fail(context, TD_MALFORMED_BODY,
                       "a raw body needs the header Tensor-Dtype, as in \"Tensor-Dtype: float32\"");
    }
    size_t length = strlen(text);
    while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == '\t')) {
        length--;
    }
    return (td_dtype_parse(text, length, dtype) && td_dtype_in(*dtype, TD_NUMERIC)) ||
           td_fail(context, TD_UNSUPPORTED_FORMAT, "Tensor-Dtype is \"%.64s\", but must be %s", text,
                   td_dtype_set_text(TD_NUMERIC).text);
}

static bool read_shape(td_context *context, const char *text, header_shape *shape) {
    if (!text) {
        return td_fail(
            context, TD_MALFORMED_BODY,
            "a raw body needs the header Tensor-Shape, as in \"Tensor-Shape: 2,3\" ([] for rank 0)");
    }
    header_cursor cursor = {text, text + strlen(text)};
    return (header_read_shape(&cursor, shape) && header_peek(&cursor) < 0) ||
           td_fail(context, TD_MALFORMED_BODY,
                   "Tensor-Shape \"%.64s\" cannot be read at byte %td: it must list sizes from 0 to 2^63-1, "
                   "as in 2,3 ([] for rank 0)",
                   text, cursor.at - text);
}

bool raw_decode(decoder *in, byte_span bytes, const char *dtype_text, const char *shape_text) {
    td_context *context = in->context;
    td_dtype dtype;
    header_shape shape;
    td_tensor tensor;
    in->own_format = &format_raw;
    if (!read_dtype(context, dtype_text, &dtype) || !read_shape(context, shape_text, &shape)) {
        return false;
    }
    if (!td_tensor_describe(context, dtype, shape.rank, shape.sizes, &tensor) ||
        !binary_read(context, bytes, 0, BINARY_LITTLE_ENDIAN, &tensor)) {
        td_error_prefix(&context->error, "raw");
        return false;
    }
    return values_add_tensor(in, "", &tensor);
}

static bool encode(td_context *context, size_t max_memory, const td_values *results, reply *out) {
    (void)max_memory;
    const td_tensor *tensor = &results->items[0].tensor;
    header_sizes sizes = header_sizes_text(tensor, ",");
    return reply_add_header(context, out, "Tensor-Dtype", td_dtype_name(tensor->dtype)) &&
           reply_add_header(context, out, "Tensor-Shape", tensor->rank > 0 ? sizes.text : "[]") &&
           binary_write(context, tensor, out);
}

const format format_raw = {
    .name = "raw",
    .media_type = "application/octet-stream",
    .objection = binary_single_objection,
    .encode = encode,
};
