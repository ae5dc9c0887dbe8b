// A file as values: `indices`, `values` and `shape`, or one nameless tensor.
#include "server/formats/mtx/lines.h"
#include "server/formats/values.h"

// A file that has been read in its own dtype. For integers this is the literal, which reads the text again if
// an op wants another dtype.
typedef struct {
    td_literal base;
    mtx_file file;
    td_tensor indices;
    td_tensor values;
} matrix;

static td_dtype dtype_of(mtx_field field) {
    if (field == MTX_INTEGER) {
        return TD_INT64;
    }
    return field == MTX_UNSIGNED ? TD_UINT64 : TD_FLOAT64;
}

static bool read_listed(td_context *context, const mtx_file *file, mtx_target target, td_tensor *listed) {
    if (!td_tensor_new(context, target.dtype, 1, &(int64_t){(int64_t)file->entries}, listed)) {
        return false;
    }
    target.values = listed->data;
    return mtx_read_entries(context, file, &target);
}

static bool read_array(td_context *context, const mtx_file *file, mtx_target target, td_tensor *dense) {
    td_tensor listed;
    if (!read_listed(context, file, target, &listed) || !mtx_unfold_array(context, file, &listed, dense)) {
        return false;
    }
    if (listed.buffer != dense->buffer) {
        td_free(context, listed.data);
    }
    return true;
}

static bool read_untyped(td_context *context, const td_literal *base, const char *name, td_dtype dtype,
                         td_tensor *tensor) {
    const matrix *untyped = (const matrix *)base;
    const mtx_file *file = &untyped->file;
    mtx_target target = {.dtype = dtype, .name = name[0] ? name : "the tensor"};
    if (dtype == untyped->values.dtype) {
        *tensor = untyped->values;
        return true;
    }
    if (file->layout == MTX_ARRAY) {
        return read_array(context, file, target, tensor);
    }
    return read_listed(context, file, target, tensor) &&
           mtx_mirror_entries(context, file, untyped->indices.data, NULL, tensor);
}

static bool add_values(decoder *in, const char *name, const matrix *read) {
    if (read->values.dtype == TD_FLOAT64) {
        return values_add_tensor(in, name, &read->values);
    }
    matrix *kept = td_allocate(in->context, 1, sizeof *kept);
    if (!kept) {
        return false;
    }
    *kept = *read;
    td_value untyped = {.tensor = read->values, .literal = &kept->base, .pipeable = true};
    untyped.tensor.data = NULL;
    untyped.tensor.buffer = NULL;
    return values_add_as(in->context, &in->values, &untyped, name);
}

static bool decode_coordinates(decoder *in, matrix *read) {
    td_context *context = in->context;
    const mtx_file *file = &read->file;
    td_tensor shape;
    if (!td_tensor_new(context, TD_INT64, 2, (const int64_t[]){(int64_t)file->entries, 2}, &read->indices)) {
        return false;
    }
    mtx_target target = {.indices = read->indices.data, .dtype = dtype_of(file->field)};
    return read_listed(context, file, target, &read->values) &&
           mtx_mirror_entries(context, file, NULL, &read->indices, &read->values) &&
           td_tensor_from(context, TD_INT64, 1, &(int64_t){2}, file->shape, &shape) &&
           values_add_tensor(in, "indices", &read->indices) && add_values(in, "values", read) &&
           values_add_tensor(in, "shape", &shape);
}

static bool decode(decoder *in, byte_span bytes) {
    td_context *context = in->context;
    matrix read = {.base = {.read = read_untyped}};
    mtx_file *file = &read.file;
    if (!text_as_utf8(context, bytes.data, bytes.size, &file->text)) {
        return false;
    }
    if (file->text.fault) {
        return mtx_fail(context, file, file->text.end, "%s", file->text.fault);
    }
    if (!mtx_check_line_lengths(context, file) || !mtx_read_header(context, file) ||
        !mtx_survey(context, file)) {
        return false;
    }
    if (file->layout == MTX_COORDINATE) {
        return decode_coordinates(in, &read);
    }
    return read_array(context, file, (mtx_target){.dtype = dtype_of(file->field)}, &read.values) &&
           add_values(in, "", &read);
}

// This takes more than the banner, so that a damaged one gets this reader's message, but not `%PDF` or `%7B`.
static bool recognise(byte_span bytes) {
    static const char seconds[] = "%Mm \t\r\n";
    text_opening opening = text_opening_of(bytes.data, bytes.size);
    return opening.first == '%' && opening.second < 0x80 &&
           memchr(seconds, (int)opening.second, sizeof seconds - 1);
}

const format format_mtx = {
    .name = "mtx",
    .media_type = "text/x-matrix-market",
    .recognise = recognise,
    .decode = decode,
    .objection = mtx_objection,
    .encode = mtx_encode,
};
