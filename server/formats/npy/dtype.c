// Between tensord's dtypes and NumPy's texts for them.
#include "server/formats/npy/npy.h"

// Why a dtype is not read. The first row whose prefix matches its descr applies.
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

const char *npy_dtype_objection(const td_values *results) {
#define X(constant, name, ...) [constant] = "cannot hold " #name,
    static const char *const objections[] = {TD_DTYPES(X)};
#undef X
    for (size_t i = 0; i < results->count; i++) {
        td_dtype dtype = results->items[i].tensor.dtype;
        if (!td_dtype_spellings[dtype].numpy) {
            return objections[dtype];
        }
    }
    return NULL;
}

// np.load also takes a dtype's letter or its name, and some writers use them.
static bool is_spelling(byte_span text, td_dtype dtype) {
    const char *descr = td_dtype_spellings[dtype].numpy;
    if (!descr) {
        return false;
    }
    if (text.size == 1) {
        return text.data[0] == (uint8_t)td_dtype_spellings[dtype].numpy_letter;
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
