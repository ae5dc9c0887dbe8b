#include "server/formats/formats.h"

#include "server/formats/foreign.h"
#include "server/formats/gzip.h"
#include "server/formats/image/image.h"
#include "server/text/encoding.h"
#include "tensord/names.h"

// safetensors comes first, since the length that it starts with can look like the start of any other.
const format *const formats[] = {&format_safetensors, &format_npy,  &format_npz,   &format_json,
                                 &format_mtx,         &format_raw,  &format_scipy, &format_png,
                                 &format_jpeg,        &format_webp, NULL};

static td_names recognised_names(void) {
    td_names list = {{0}};
    for (const format *const *entry = formats; *entry; entry++) {
        if ((*entry)->recognise) {
            td_names_add(&list, (*entry)->name);
        }
    }
    return list;
}

const format *formats_recognise(byte_span bytes) {
    for (const format *const *entry = formats; *entry; entry++) {
        if ((*entry)->recognise && (*entry)->recognise(bytes)) {
            return *entry;
        }
    }
    return NULL;
}

// A lone number is JSON with no signature. For any other text, the JSON reader says where the mistake is.
static bool decode_without_signature(decoder *in, byte_span bytes) {
    td_error *error = &in->context->error;
    if (!foreign_refuse(in->context, bytes)) {
        td_error_append(error, ". It reads %s and raw", recognised_names().text);
        return false;
    }
    if (!text_is_printable(bytes.data, bytes.size)) {
        return td_fail(in->context, TD_UNSUPPORTED_FORMAT,
                       "the data is in none of the formats %s; raw bytes need the headers Tensor-Dtype and "
                       "Tensor-Shape",
                       recognised_names().text);
    }
    in->own_format = &format_json;
    bool decoded = format_json.decode(in, bytes);
    if (!decoded && error->code == TD_MALFORMED_BODY) {
        td_error_append(error, "; text is read as JSON, such as [1,2,3], and not as CSV or name=value pairs. "
                               "To send a file with curl, put @ before its name");
    }
    return decoded;
}

bool formats_decode_file(decoder *in, byte_span bytes) {
    if (!gzip_unpack_file(in, &bytes)) {
        return false;
    }
    in->own_format = formats_recognise(bytes);
    if (in->own_format ? in->own_format->decode(in, bytes) : decode_without_signature(in, bytes)) {
        return true;
    }
    image_explain_stripped(&in->context->error, bytes);
    return false;
}
