// The start of an .npy file: magic, version, length, and a Python dict with three keys.
#include "server/formats/npy/npy.h"

#include <stdio.h>

enum {
    VERSION_AT = sizeof NPY_MAGIC - 1,
    LENGTH_AT = VERSION_AT + 2,
    // np.load stops at 10000 bytes by default.
    MAX_HEADER_LENGTH = 1 << 20,
    DATA_ALIGNMENT = 64,
    // np.save leaves room for the first axis to grow to this many digits.
    GROWTH_DIGITS = 21,
};

typedef struct {
    td_context *context;
    const char *file;
    header_cursor cursor;
    npy_header *header;
} parser;

static bool expected(parser *in, const char *what) {
    return td_fail(in->context, TD_MALFORMED_BODY, "the header needs %s at byte %td", what,
                   in->cursor.at - in->file);
}

// A Python string of printable ASCII. Python 2 may put a `u` before it.
static bool read_string(header_cursor *cursor, const char **text, size_t *length) {
    header_take(cursor, "u");
    int quote = header_peek(cursor);
    if (quote != '\'' && quote != '"') {
        return false;
    }
    *text = ++cursor->at;
    for (; cursor->at < cursor->end && *cursor->at >= ' ' && *cursor->at <= '~'; cursor->at++) {
        if (*cursor->at == quote) {
            *length = (size_t)(cursor->at++ - *text);
            return true;
        }
    }
    return false;
}

static bool read_descr(parser *in) {
    if (header_take(&in->cursor, "[") || header_take(&in->cursor, "(")) {
        return td_fail(in->context, TD_UNSUPPORTED_FORMAT,
                       "structured arrays are not read; save each field as an array of its own");
    }
    return read_string(&in->cursor, &in->header->descr, &in->header->descr_length) ||
           expected(in, "a quoted dtype such as '<f4'");
}

static bool read_fortran_order(parser *in) {
    in->header->fortran_order = header_take(&in->cursor, "True");
    return in->header->fortran_order || header_take(&in->cursor, "False") || expected(in, "True or False");
}

static bool read_shape(parser *in) {
    int bracket = header_peek(&in->cursor);
    return ((bracket == '(' || bracket == '[') && header_read_shape(&in->cursor, &in->header->shape)) ||
           expected(in, "a tuple of sizes from 0 to 2^63-1");
}

static const struct {
    const char *name;
    bool (*read)(parser *in);
} keys[] = {{"descr", read_descr}, {"fortran_order", read_fortran_order}, {"shape", read_shape}};

static bool read_entry(parser *in, bool *seen) {
    const char *name;
    size_t length;
    if (!read_string(&in->cursor, &name, &length)) {
        return expected(in, "a quoted key");
    }
    size_t key = 0;
    while (key < TD_COUNT(keys) &&
           (strlen(keys[key].name) != length || memcmp(keys[key].name, name, length) != 0)) {
        key++;
    }
    if (key == TD_COUNT(keys) || seen[key]) {
        return td_fail(in->context, TD_MALFORMED_BODY, "the header has the %s key '%.*s' at byte %td",
                       key == TD_COUNT(keys) ? "unknown" : "repeated", (int)TD_MIN(length, 64), name,
                       name - in->file);
    }
    seen[key] = true;
    return (header_take(&in->cursor, ":") || expected(in, "':'")) && keys[key].read(in);
}

static bool read_dict(parser *in) {
    bool seen[TD_COUNT(keys)] = {false};
    if (!header_take(&in->cursor, "{")) {
        return expected(in, "'{'");
    }
    while (!header_take(&in->cursor, "}")) {
        if (!read_entry(in, seen)) {
            return false;
        }
        if (!header_take(&in->cursor, ",") && header_peek(&in->cursor) != '}') {
            return expected(in, "',' or '}'");
        }
    }
    for (size_t key = 0; key < TD_COUNT(keys); key++) {
        if (!seen[key]) {
            return td_fail(in->context, TD_MALFORMED_BODY, "the header ends at byte %td without the key '%s'",
                           in->cursor.at - in->file, keys[key].name);
        }
    }
    return header_peek(&in->cursor) < 0 || expected(in, "only spaces after its '}'");
}

// curl's -d drops a file's zeros and newlines.
#define CURL_HINT "(with curl, send files by --data-binary, not -d)"

static bool reaches(td_context *context, byte_span file, size_t size) {
    return file.size >= size ||
           td_fail(context, TD_MALFORMED_BODY,
                   "the header is cut off at byte %zu: it takes at least %zu bytes " CURL_HINT, file.size,
                   size);
}

bool npy_read_header(td_context *context, byte_span file, npy_header *header) {
    if (memcmp(file.data, NPY_MAGIC, TD_MIN(file.size, VERSION_AT)) != 0) {
        return td_fail(context, TD_UNSUPPORTED_FORMAT, "it is not an .npy file, such as np.save writes");
    }
    if (!reaches(context, file, LENGTH_AT)) {
        return false;
    }
    unsigned major = file.data[VERSION_AT];
    unsigned minor = file.data[VERSION_AT + 1];
    if (major < 1 || major > 3 || minor != 0) {
        return td_fail(context, TD_UNSUPPORTED_FORMAT,
                       "version %u.%u is not read, only 1.0, 2.0 and 3.0 " CURL_HINT, major, minor);
    }
    size_t text_at = LENGTH_AT + (major == 1 ? 2 : 4);
    if (!reaches(context, file, text_at)) {
        return false;
    }
    size_t length = binary_get(file.data + LENGTH_AT, text_at - LENGTH_AT);
    if (length > MAX_HEADER_LENGTH) {
        return td_fail(context, TD_MALFORMED_BODY,
                       "the header's length at byte %d is %zu, above the limit of %d", LENGTH_AT, length,
                       MAX_HEADER_LENGTH);
    }
    *header = (npy_header){.data_offset = text_at + length};
    if (!reaches(context, file, header->data_offset)) {
        return false;
    }
    const char *text = (const char *)file.data;
    return read_dict(&(parser){context, text, {text + text_at, text + header->data_offset}, header});
}

npy_preamble npy_preamble_of(const td_tensor *tensor) {
    npy_preamble preamble = {.bytes = NPY_MAGIC "\1\0"};
    const size_t text_at = LENGTH_AT + 2;
    header_sizes sizes = header_sizes_text(tensor, ", ");
    size_t used = text_at;
    used +=
        (size_t)snprintf((char *)preamble.bytes + used, sizeof preamble.bytes - used,
                         "{'descr': '%s', 'fortran_order': False, 'shape': (%s%s), }",
                         td_dtype_spellings[tensor->dtype].numpy, sizes.text, tensor->rank == 1 ? "," : "");
    size_t growth = tensor->rank > 0 ? GROWTH_DIGITS - strcspn(sizes.text, ",") : 0;
    preamble.size = ((used + growth + 1) / DATA_ALIGNMENT + 1) * DATA_ALIGNMENT;
    memset(preamble.bytes + used, ' ', preamble.size - used);
    preamble.bytes[preamble.size - 1] = '\n';
    binary_put(preamble.bytes + LENGTH_AT, 2, preamble.size - text_at);
    return preamble;
}
