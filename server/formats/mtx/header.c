// The banner and the size line.
#include "server/formats/mtx/lines.h"
#include "server/text/words.h"

#include <inttypes.h>
#include <string.h>

#define EXAMPLE_BANNER "`%%MatrixMarket matrix coordinate real general`"

typedef struct {
    const char *word;
    int meaning;
    // Why a file with this word is not read, or NULL.
    const char *refusal;
} keyword;

typedef struct {
    const char *expected;
    keyword keywords[8];
} banner_part;

enum { OBJECT, LAYOUT, FIELD, SYMMETRY, PART_COUNT };

static const banner_part banner_parts[PART_COUNT] = {
    [OBJECT] = {"matrix",
                {{"matrix", 0, NULL},
                 {"vector", 0, "vector files are not supported; write it as a matrix with one column"}}},
    [LAYOUT] = {"coordinate or array", {{"coordinate", MTX_COORDINATE, NULL}, {"array", MTX_ARRAY, NULL}}},
    [FIELD] = {"real, float, double, integer, unsigned-integer or pattern",
               {{"real", MTX_REAL, NULL},
                {"float", MTX_REAL, NULL},
                {"double", MTX_REAL, NULL},
                {"integer", MTX_INTEGER, NULL},
                {"unsigned-integer", MTX_UNSIGNED, NULL},
                {"pattern", MTX_PATTERN, NULL},
                {"complex", 0,
                 "complex matrices are not supported; send the real and imaginary parts as two matrices"}}},
    [SYMMETRY] = {"general, symmetric, skew-symmetric or hermitian",
                  {{"general", MTX_GENERAL, NULL},
                   {"symmetric", MTX_SYMMETRIC, NULL},
                   {"skew-symmetric", MTX_SKEW, NULL},
                   {"hermitian", MTX_SYMMETRIC, NULL}}},
};

static bool word_is(mtx_word word, const char *text) {
    return text_is_word(word.begin, (size_t)(word.end - word.begin), text);
}

// Moves `*at` past the word MatrixMarket. Blank lines and comments may come before it.
static bool find_banner(td_context *context, const mtx_file *file, const char **at) {
    const char *end = file->text.end;
    const char *first = NULL;
    for (const char *line = file->text.first; line < end && td_keep_going(context); line += line < end) {
        line = mtx_after_blanks(line, end);
        if (!mtx_is_done(line, end)) {
            break;
        }
        first = !first && line < end && *line == '%' ? line : first;
        while (line < end && *line == '%') {
            line++;
        }
        mtx_word word = mtx_word_at(line, end);
        if (word_is(word, "MatrixMarket")) {
            *at = word.end;
            return true;
        }
        line = mtx_line_end(line, end);
    }
    first = first ? first : file->text.first;
    return mtx_fail(context, file, first, "expected a banner such as %s, but found %s", EXAMPLE_BANNER,
                    mtx_quoted((mtx_word){first, mtx_line_end(first, end)}).text);
}

static bool read_keyword(td_context *context, const mtx_file *file, const char **at, const banner_part *part,
                         int *meaning) {
    mtx_word word = mtx_word_at(*at, file->text.end);
    const keyword *known = part->keywords;
    while (known->word && !word_is(word, known->word)) {
        known++;
    }
    if (!known->word) {
        return mtx_fail(context, file, *at, "expected %s in the banner, but found %s", part->expected,
                        word.begin < word.end ? mtx_quoted(word).text : "the end of the line");
    }
    if (known->refusal) {
        mtx_report(context, file, *at, TD_UNSUPPORTED_FORMAT, "%s", known->refusal);
        return false;
    }
    *at = word.end;
    *meaning = known->meaning;
    return true;
}

static bool read_banner(td_context *context, mtx_file *file, const char **at) {
    int meanings[PART_COUNT];
    for (int part = 0; part < PART_COUNT; part++) {
        if (!read_keyword(context, file, at, &banner_parts[part], &meanings[part])) {
            return false;
        }
    }
    file->layout = (mtx_layout)meanings[LAYOUT];
    file->field = (mtx_field)meanings[FIELD];
    file->symmetry = (mtx_symmetry)meanings[SYMMETRY];
    mtx_word extra = mtx_word_at(*at, file->text.end);
    if (extra.begin < extra.end) {
        return mtx_fail(context, file, *at, "%s follows the banner's last word", mtx_quoted(extra).text);
    }
    return file->layout != MTX_ARRAY || file->field != MTX_PATTERN ||
           mtx_fail(context, file, *at, "an array cannot be a pattern; write coordinate, or real");
}

// Finds the size line, after comments that may fill the whole file. Gives NULL if there is none, or with the
// error set if the job is cancelled.
static const char *find_size_line(td_context *context, const char *at, const char *end) {
    const char *line = NULL;
    while (!line && at < end && td_keep_going(context)) {
        const char *last = at + TD_MIN((size_t)(end - at), TEXT_STEP);
        line = mtx_next_content(at, last + (last < end), end);
        at = last;
    }
    return line;
}

static bool read_sizes(td_context *context, mtx_file *file, const char *at) {
    const char *end = file->text.end;
    bool is_array = file->layout == MTX_ARRAY;
    const char *wanted = is_array ? "`rows columns`" : "`rows columns entries`";
    const char *line = find_size_line(context, at, end);
    if (!line) {
        return mtx_fail(context, file, end, "the file ends before its size line, %s", wanted);
    }
    int64_t *const sizes[] = {&file->shape[0], &file->shape[1], &file->declared};
    bool sound = true;
    at = line;
    for (int i = 0; i < (is_array ? 2 : 3) && sound; i++) {
        mtx_word word = mtx_word_at(at, end);
        sound = mtx_word_as_count(word, sizes[i]);
        at = word.end;
    }
    file->body = mtx_line_end(at, end);
    return (sound && mtx_is_done(mtx_after_blanks(at, end), end)) ||
           mtx_fail(context, file, line,
                    "the size line must be %s, in plain digits from 0 to 2^63 - 1, but it is %s", wanted,
                    mtx_quoted((mtx_word){line, file->body}).text);
}

static bool count_array_entries(td_context *context, mtx_file *file) {
    if (!td_shape_count(2, file->shape, &file->declared)) {
        return mtx_fail(context, file, file->body, "no file holds an array of shape %s",
                        td_list_text(2, file->shape).text);
    }
    if (file->symmetry != MTX_GENERAL) {
        int64_t diagonal = file->shape[0];
        file->declared = (file->declared - diagonal) / 2 + (file->symmetry == MTX_SKEW ? 0 : diagonal);
    }
    return true;
}

bool mtx_read_header(td_context *context, mtx_file *file) {
    const char *at;
    if (!find_banner(context, file, &at) || !read_banner(context, file, &at) ||
        !read_sizes(context, file, at)) {
        return false;
    }
    if (file->symmetry != MTX_GENERAL && file->shape[0] != file->shape[1]) {
        return mtx_fail(context, file, file->body,
                        "a matrix with a symmetry must be square, but this has %" PRId64 " rows and %" PRId64
                        " columns; write general in the banner",
                        file->shape[0], file->shape[1]);
    }
    return file->layout != MTX_ARRAY || count_array_entries(context, file);
}
