#include "server/formats/image/image.h"

#include "server/formats/values.h"
#include "tensord/image_files.h"

#define SHORTEST_HEADER 16
#define LONGEST_SEARCH ((size_t)1 << 20)

static td_string string_of(byte_span bytes) {
    return (td_string){(const char *)bytes.data, bytes.size};
}

static bool charge_pixels(decoder *in, const td_tensor *pixels) {
    if (pixels->count > in->unpack_allowance) {
        return td_fail(
            in->context, TD_TOO_LARGE,
            "the image's pixels %s take %zu bytes, more than the %zu that are left of the limit of "
            "%zu (max_body)",
            td_tensor_shape_text(pixels).text, pixels->count, in->unpack_allowance, in->max_body);
    }
    in->unpack_allowance -= pixels->count;
    return true;
}

static bool decode(decoder *in, byte_span bytes) {
    td_context *context = in->context;
    const td_string file = string_of(bytes), *element = &file;
    td_tensor files;
    td_value value = {0};
    in->own_format = NULL;
    if (!td_image_files_read(context, "", &(td_tensor){.dtype = TD_STRING, .count = 1, .data = &element},
                             &files) ||
        !td_image_files_defer(context, &files, &value) || !charge_pixels(in, &value.tensor)) {
        format_recode_error(context, TD_MALFORMED_BODY);
        return false;
    }
    td_retain(bytes.buffer);
    // Most results are no picture, so an image's own format is never the reply's.
    in->own_format = &format_json;
    return values_add_as(context, &in->values, &value, "");
}

// Every image file has zero bytes in its header.
void image_explain_stripped(td_error *error, byte_span file) {
    if (error->code != TD_MALFORMED_BODY && error->code != TD_UNSUPPORTED_FORMAT) {
        return;
    }
    bool starts_as_image = span_starts_with(file, "\xFF\xD8\xFF") || span_starts_with(file, "\x89PNG") ||
                           span_starts_with(file, "RIFF");
    if (starts_as_image && file.size > SHORTEST_HEADER &&
        !memchr(file.data, '\0', TD_MIN(file.size, LONGEST_SEARCH))) {
        *error = (td_error){0};
        td_error_set(
            error, TD_MALFORMED_BODY,
            "the image has lost its zero bytes, as happens with curl -d; send it with --data-binary");
    }
}

static bool continues_batch(const td_value *value, const char *name) {
    return td_value_files(value) && strcmp(value->name, name) == 0;
}

static bool join_batch(td_context *context, td_values *values, td_value *first) {
    const td_value *end = values->items + values->count;
    int64_t count = 0;
    for (const td_value *value = first; value < end; value++) {
        count += continues_batch(value, first->name);
    }
    if (count < 2) {
        return true;
    }
    td_tensor files;
    td_string *record = td_strings_new(context, 1, &count, &files);
    if (!record) {
        return false;
    }
    td_value *kept = first + 1;
    for (const td_value *value = first; value < end; value++) {
        if (continues_batch(value, first->name)) {
            *record++ = td_string_at(td_value_files(value), 0);
        } else {
            *kept++ = *value;
        }
    }
    values->count = (size_t)(kept - values->items);
    return td_image_files_defer(context, &files, first);
}

bool image_join_repeats(td_context *context, td_values *values) {
    for (size_t i = 0; i < values->count; i++) {
        if (td_value_files(&values->items[i]) &&
            !(td_keep_going(context) && join_batch(context, values, &values->items[i]))) {
            return false;
        }
    }
    return true;
}

static const char *objection(td_image_format kind, const td_values *results) {
    return results->count == 1 ? td_image_objection(kind, &results->items[0].tensor) : "holds one tensor";
}

static const char *jpeg_objection(const td_values *results) {
    return objection(TD_JPEG, results);
}

static const char *png_objection(const td_values *results) {
    return objection(TD_PNG, results);
}

static bool encode(td_context *context, td_image_format kind, const td_value *result, reply *out) {
    td_tensor file;
    if (!td_image_encode(context, kind, &result->tensor, &file)) {
        format_recode_error(context, TD_NOT_ACCEPTABLE);
        return false;
    }
    return reply_borrow(context, out, file.data, file.count, file.buffer);
}

static bool encode_jpeg(td_context *context, size_t max_memory, const td_values *results, reply *out) {
    (void)max_memory;
    return encode(context, TD_JPEG, results->items, out);
}

static bool encode_png(td_context *context, size_t max_memory, const td_values *results, reply *out) {
    (void)max_memory;
    return encode(context, TD_PNG, results->items, out);
}

static bool recognise_jpeg(byte_span bytes) {
    return td_image_files_recognise(string_of(bytes)) == TD_JPEG;
}

static bool recognise_png(byte_span bytes) {
    return td_image_files_recognise(string_of(bytes)) == TD_PNG;
}

static bool recognise_webp(byte_span bytes) {
    return td_image_files_recognise(string_of(bytes)) == TD_WEBP;
}

const format format_jpeg = {
    .name = "jpeg",
    .media_type = "image/jpeg",
    .recognise = recognise_jpeg,
    .decode = decode,
    .objection = jpeg_objection,
    .encode = encode_jpeg,
};

const format format_png = {
    .name = "png",
    .media_type = "image/png",
    .recognise = recognise_png,
    .decode = decode,
    .objection = png_objection,
    .encode = encode_png,
};

const format format_webp = {
    .name = "webp",
    .media_type = "image/webp",
    .recognise = recognise_webp,
    .decode = decode,
};
