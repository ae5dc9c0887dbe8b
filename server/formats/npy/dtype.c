// Between tensord's dtypes and NumPy's texts for them.
#include "server/formats/npy/npy.h"

// `code` is the one-letter spelling, which np.load takes and some writers use.
static const struct {
    const char *descr;
    char code;
} spellings[TD_DTYPE_COUNT] = {
    [TD_BOOL] = {"|b1", '?'},    [TD_INT8] = {"|i1", 'b'},    [TD_INT16] = {"<i2", 'h'},
    [TD_INT32] = {"<i4", 'i'},   [TD_INT64] = {"<i8", 'q'},   [TD_UINT8] = {"|u1", 'B'},
    [TD_UINT16] = {"<u2", 'H'},  [TD_UINT32] = {"<u4", 'I'},  [TD_UINT64] = {"<u8", 'Q'},
    [TD_FLOAT16] = {"<f2", 'e'}, [TD_FLOAT32] = {"<f4", 'f'}, [TD_FLOAT64] = {"<f8", 'd'},
};

// The first whose prefix matches applies.
static const struct {
    const char *prefix;
    const char *what;
    const char *way_out;
} refusals[] = {
    {"c", "complex", "send the real and imaginary parts as floats"},
    {"S", "string", "send numbers or bools"},
    {"U", "string", "send numbers or bools"},
    {"O", "pickled object", "nothing is ever unpickled, so save a rectangular array of numbers"},
    {"M", "datetime", "convert with astype('int64')"},
    {"m", "timedelta", "convert with astype('int64')"},
    {"f12", "long double", "convert with astype('float64')"},
    {"f16", "long double", "convert with astype('float64')"},
    {"V", "void", "NumPy saves bfloat16 that way, so send bfloat16 as safetensors, raw or json"},
    {"", "such", "send bools, integers, or floats of 16 to 64 bits"},
};

const char *npy_descr(td_dtype dtype) {
    return spellings[dtype].descr;
}

const char *npy_dtype_objection(const td_values *results) {
    for (size_t i = 0; i < results->count; i++) {
        if (!npy_descr(results->items[i].tensor.dtype)) {
            return "cannot hold bfloat16";
        }
    }
    return NULL;
}

static bool is_spelling(byte_span text, td_dtype dtype) {
    const char *descr = npy_descr(dtype);
    if (!descr) {
        return false;
    }
    if (text.size == 1) {
        return text.data[0] == (uint8_t)spellings[dtype].code;
    }
    const char *spelling = text.size == 2 ? descr + 1 : td_dtype_name(dtype);
    return text.size == strlen(spelling) && span_starts_with(text, spelling);
}

bool npy_read_dtype(td_context *context, const npy_header *header, td_dtype *dtype, binary_order *order) {
    byte_span text = span_of_text(header->descr, header->descr_length);
    *order = span_starts_with(text, ">") ? BINARY_BIG_ENDIAN : BINARY_LITTLE_ENDIAN;
    if (text.size > 0 && strchr("<>|=", text.data[0])) {
        text = span_from(text, 1);
    }
    for (*dtype = 0; *dtype < TD_DTYPE_COUNT; (*dtype)++) {
        if (is_spelling(text, *dtype)) {
            return true;
        }
    }
    size_t i = 0;
    while (!span_starts_with(text, refusals[i].prefix)) {
        i++;
    }
    return td_fail(context, TD_UNSUPPORTED_FORMAT, "the dtype is '%.*s', and %s arrays are not read; %s",
                   (int)TD_MIN(header->descr_length, 32), header->descr, refusals[i].what,
                   refusals[i].way_out);
}
