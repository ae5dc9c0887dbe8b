// The lines and words of a Matrix Market file. A line ends in LF, CRLF or CR, and `%` starts a comment.
#ifndef SERVER_FORMATS_MTX_LINES_H
#define SERVER_FORMATS_MTX_LINES_H

#include "server/formats/mtx/mtx.h"

// The format itself allows 1024 bytes.
#define MTX_MAX_LINE (1 << 20)

typedef struct {
    const char *begin;
    const char *end;
} mtx_word;

static inline bool mtx_is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static inline bool mtx_is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\f' || c == '\v';
}

// Whether nothing more of the line's content starts here.
static inline bool mtx_is_done(const char *at, const char *end) {
    return at == end || mtx_is_line_end(*at) || *at == '%';
}

static inline bool mtx_ends_word(const char *at, const char *end) {
    return mtx_is_done(at, end) || mtx_is_blank(*at);
}

static inline const char *mtx_after_blanks(const char *at, const char *end) {
    while (at < end && mtx_is_blank(*at)) {
        at++;
    }
    return at;
}

static inline const char *mtx_line_end(const char *at, const char *end) {
    while (at < end && !mtx_is_line_end(*at)) {
        at++;
    }
    return at;
}

// The first word of the next line with content that starts after `at` and before `stop`, or NULL.
static inline const char *mtx_next_content(const char *at, const char *stop, const char *end) {
    while (at < stop) {
        at = mtx_line_end(at, stop);
        if (stop - at <= 1) {
            return NULL;
        }
        at = mtx_after_blanks(at + 1, end);
        if (!mtx_is_done(at, end)) {
            return at;
        }
    }
    return NULL;
}

// The line's next word, which is empty where there is none.
mtx_word mtx_word_at(const char *at, const char *end);

// A size or an index: digits after an optional `+`, within int64.
bool mtx_word_as_count(mtx_word word, int64_t *count);

typedef struct {
    char text[192];
} mtx_quote;

// The word in backquotes, cut short, with \x escapes for all but printable ASCII.
mtx_quote mtx_quoted(mtx_word word);

// Refuses a line of more than MTX_MAX_LINE bytes. That bounds every scan within a line, so none of them needs
// to look at the cancel flag.
TD_CHECKED bool mtx_check_line_lengths(td_context *context, const mtx_file *file);

// Sets an error that starts with the number of the line that holds `at`.
void mtx_report(td_context *context, const mtx_file *file, const char *at, td_code code, const char *message,
                ...) TD_PRINTF(5, 6);

#define mtx_fail(context, file, at, ...)                                                                     \
    (mtx_report(context, file, at, TD_MALFORMED_BODY, __VA_ARGS__), false)

#endif
