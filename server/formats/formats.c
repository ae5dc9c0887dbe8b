#include "server/formats/formats.h"

#include "server/formats/foreign.h"
#include "server/formats/gzip.h"
#include "tensord/names.h"

// safetensors comes first, since the length that it starts with can look like the start of any other.
const format *const formats[] = {&format_safetensors, &format_npy, &format_npz,   &format_json,
                                 &format_mtx,         &format_raw, &format_scipy, NULL};

static td_names recognised_names(void) {
    td_names list = {{0}};
    for (const format *const *entry = formats; *entry; entry++) {
        if ((*entry)->recognise) {
            td_names_add(&list, (*entry)->name);
        }
    }
    return list;
}

static const format *recognise(byte_span bytes) {
    for (const format *const *entry = formats; *entry; entry++) {
        if ((*entry)->recognise && (*entry)->recognise(bytes)) {
            return *entry;
        }
    }
    // Other text is most likely mistyped JSON, and that reader says where the mistake is.
    return foreign_is_text(bytes) ? &format_json : NULL;
}

static bool refuse(td_context *context, foreign_format foreign) {
    td_names readable = recognised_names();
    if (foreign.name) {
        return td_fail(context, TD_UNSUPPORTED_FORMAT,
                       "this looks like %s, which tensord does not read; %s. It reads %s and raw",
                       foreign.name, foreign.advice, readable.text);
    }
    return td_fail(context, TD_UNSUPPORTED_FORMAT,
                   "the data is in none of the formats %s; raw bytes need the headers Tensor-Dtype and "
                   "Tensor-Shape",
                   readable.text);
}

bool formats_decode_file(decoder *in, byte_span bytes) {
    if (!gzip_unpack_file(in, &bytes)) {
        return false;
    }
    const format *found = recognise(bytes);
    // These two recognise any text and any zip archive.
    if (!found || found == &format_json || found == &format_npz) {
        foreign_format foreign = foreign_identify(bytes);
        if (!found || foreign.name) {
            return refuse(in->context, foreign);
        }
    }
    if (found == &format_json && foreign_is_bare_list(bytes)) {
        return td_fail(
            in->context, TD_MALFORMED_BODY,
            "a JSON list needs brackets and commas, as in [1,2,3], and CSV is not read (at byte 0)");
    }
    in->own_format = found;
    return found->decode(in, bytes);
}
