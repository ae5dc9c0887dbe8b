#include "server/formats/mtx/entry.h"

#include <inttypes.h>

// Room for a number whose Fortran exponent is respelt. Quadruple precision prints in under 50 bytes.
#define SPELLING_ROOM 128

// Returns the value's end, or NULL. The token may point into `spelling`.
static const char *scan_value(const char *at, const char *end, char *spelling, element *token) {
    if (!element_scan_lenient(at, end, token) || token->kind == ELEMENT_BOOLEAN || *at == '"') {
        return NULL;
    }
    if (mtx_ends_word(token->end, end)) {
        return token->end;
    }
    mtx_word word = mtx_word_at(at, end);
    size_t length = (size_t)(word.end - at);
    if ((*token->end | 0x20) != 'd' || length > SPELLING_ROOM) {
        return NULL;
    }
    memcpy(spelling, at, length);
    spelling[token->end - at] = 'e';
    bool is_whole =
        element_scan_lenient(spelling, spelling + length, token) && token->end == spelling + length;
    return is_whole ? word.end : NULL;
}

const char *mtx_store_value(const char *at, const char *end, td_dtype dtype, void *data, size_t index) {
    char spelling[SPELLING_ROOM];
    element token;
    const char *next = scan_value(at, end, spelling, &token);
    return next && element_store(&token, dtype, data, index) == ELEMENT_FITS ? next : NULL;
}

static const char *columns_of(const mtx_file *file) {
    if (file->layout == MTX_ARRAY) {
        return "one value a line, column after column";
    }
    return file->field == MTX_PATTERN ? "`row column`, as the banner says pattern" : "`row column value`";
}

static bool has_byte(mtx_word word, char byte) {
    return memchr(word.begin, byte, (size_t)(word.end - word.begin)) != NULL;
}

static const char *spelling_advice(mtx_word word) {
    if (has_byte(word, ',') || has_byte(word, ';')) {
        return "; write a decimal comma as a point, leave out thousands separators, and put spaces between "
               "columns";
    }
    for (const char *at = word.begin; at < word.end; at++) {
        if ((uint8_t)*at > '~') {
            return "; write digits, signs and spaces in ASCII";
        }
    }
    return "";
}

static bool report_index(td_context *context, const mtx_file *file, mtx_word word, int axis) {
    const char *name = axis == 0 ? "row" : "column";
    int64_t index;
    if (!mtx_word_as_count(word, &index)) {
        return mtx_fail(context, file, word.begin,
                        "the %s is %s, but must be in plain digits from 1 to %" PRId64 "%s", name,
                        mtx_quoted(word).text, file->shape[axis], spelling_advice(word));
    }
    if (index == 0) {
        return mtx_fail(context, file, word.begin, "the %s is 0, but Matrix Market counts from 1", name);
    }
    return mtx_fail(context, file, word.begin,
                    "the %s is %" PRId64 ", but the size line gives %" PRId64 " %ss", name, index,
                    file->shape[axis], name);
}

static const char *field_advice(const mtx_file *file, const element *token) {
    uint64_t value;
    if (file->field == MTX_REAL) {
        return "";
    }
    if (element_store(token, TD_UINT64, &value, 0) == ELEMENT_FITS) {
        return "; write unsigned-integer in the banner";
    }
    return element_store(token, TD_INT64, &value, 0) == ELEMENT_FITS ? "; write integer in the banner"
                                                                     : "; write real in the banner";
}

static bool report_value(td_context *context, const mtx_file *file, const mtx_target *target, mtx_word word) {
    char spelling[SPELLING_ROOM];
    element token;
    if (element_is_overlong(word.begin, word.end)) {
        return mtx_fail(context, file, word.begin, "the value is longer than the limit of %d bytes",
                        TEXT_MAX_TOKEN);
    }
    if (!scan_value(word.begin, word.end, spelling, &token)) {
        return mtx_fail(context, file, word.begin, "the value %s is not a number%s", mtx_quoted(word).text,
                        spelling_advice(word));
    }
    element_text objection = element_objection(&token, target->dtype);
    if (target->name) {
        mtx_report(context, file, word.begin, TD_INVALID_ARGUMENT, "%.64s holds %s", target->name,
                   objection.text);
        return false;
    }
    return mtx_fail(context, file, word.begin, "the value is %s%s", objection.text,
                    field_advice(file, &token));
}

bool mtx_report_fault(td_context *context, const mtx_file *file, const mtx_target *target,
                      const mtx_fault *fault) {
    mtx_word word = mtx_word_at(fault->at, file->text.end);
    mtx_quote line = mtx_quoted((mtx_word){fault->line, mtx_line_end(fault->line, file->text.end)});
    if (fault->kind == MTX_EXTRA_ENTRY) {
        return mtx_fail(context, file, fault->line,
                        "%s is one entry too many: the header calls for %" PRId64 ", and the file has %zu",
                        line.text, file->declared, file->entries);
    }
    if (fault->kind == MTX_SKEW_DIAGONAL) {
        return mtx_fail(context, file, fault->line,
                        "%s is on the diagonal, which is zero in a skew-symmetric matrix", line.text);
    }
    if (fault->kind == MTX_NO_NEGATIVE) {
        mtx_report(context, file, fault->line, target->name ? TD_INVALID_ARGUMENT : TD_MALFORMED_BODY,
                   "the matrix is skew-symmetric, but the negative of %s does not fit in %s",
                   mtx_quoted(word).text, td_dtype_name(target->dtype));
        return false;
    }
    if (fault->kind == MTX_EXTRA_COLUMN || word.begin == word.end) {
        return mtx_fail(context, file, fault->line, "%s has too %s columns; expected %s", line.text,
                        fault->kind == MTX_EXTRA_COLUMN ? "many" : "few", columns_of(file));
    }
    return fault->kind == MTX_BAD_VALUE ? report_value(context, file, target, word)
                                        : report_index(context, file, word, fault->kind == MTX_BAD_COLUMN);
}
