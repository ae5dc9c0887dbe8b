#include "server/formats/mtx/lines.h"

#include "server/formats/binary/binary.h"
#include "server/text/words.h"

#include <stdio.h>

#define SHOWN_BYTES 40

mtx_word mtx_word_at(const char *at, const char *end) {
    mtx_word word = {.begin = mtx_after_blanks(at, end)};
    for (word.end = word.begin; !mtx_ends_word(word.end, end); word.end++) {
    }
    return word;
}

bool mtx_word_as_count(mtx_word word, int64_t *count) {
    const char *first = word.begin + (word.begin < word.end && *word.begin == '+');
    return text_read_count(first, word.end, count) == word.end;
}

mtx_quote mtx_quoted(mtx_word word) {
    mtx_quote quote = {"`"};
    char *out = quote.text + 1;
    ptrdiff_t length = word.end - word.begin;
    for (ptrdiff_t i = 0; i < TD_MIN(length, SHOWN_BYTES); i++) {
        uint8_t byte = (uint8_t)word.begin[i];
        out += snprintf(out, sizeof "\\xff", byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
    }
    (void)snprintf(out, sizeof "...`", "%s`", length > SHOWN_BYTES ? "..." : "");
    return quote;
}

// This skips ahead by the limit and searches backwards for a line's end, so it reads only a few bytes of each
// megabyte.
bool mtx_check_line_lengths(td_context *context, const mtx_file *file) {
    for (const char *line = file->text.first; file->text.end - line > MTX_MAX_LINE;) {
        const char *next = line + MTX_MAX_LINE + 1;
        while (next > line && !mtx_is_line_end(next[-1])) {
            next--;
        }
        if (!td_keep_going(context)) {
            return false;
        }
        if (next == line) {
            return mtx_fail(context, file, line, "it is longer than the limit of %d bytes", MTX_MAX_LINE);
        }
        line = next;
    }
    return true;
}

void mtx_report(td_context *context, const mtx_file *file, const char *at, td_code code, const char *message,
                ...) {
    const char *text = file->text.start;
    size_t line = 1;
    for (size_t i = 0; text + i < at; i++) {
        line += text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'));
        if (i % BINARY_STEP == 0 && !td_keep_going(context)) {
            return;
        }
    }
    char cause[sizeof context->error.message];
    va_list arguments;
    va_start(arguments, message);
    (void)vsnprintf(cause, sizeof cause, message, arguments);
    va_end(arguments);
    td_error_set(&context->error, code, "mtx: line %zu: %s", line, cause);
}
