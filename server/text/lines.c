#include "server/text/lines.h"

#include "server/text/bounds.h"
#include "server/text/encoding.h"
#include "tensord/strings.h"

// Gives the line at `*at` without its ending, and moves to the next one.
static td_string take_line(const td_context *context, const char **at, const char *end) {
    const char *begin = *at;
    const char *stop = begin;
    while (stop < end && *stop != '\n' && *stop != '\r' && !text_is_cancelled_at(context, stop)) {
        stop++;
    }
    bool is_crlf = end - stop > 1 && stop[0] == '\r' && stop[1] == '\n';
    *at = stop + (stop < end) + is_crlf;
    return (td_string){begin, (size_t)(stop - begin)};
}

// Counts the lines, and stores them unless `records` is NULL.
static bool split(td_context *context, const utf8_text *text, td_string *records, int64_t *count) {
    *count = 0;
    for (const char *at = text->first; at < text->end; ++*count) {
        td_string line = take_line(context, &at, text->end);
        if (!td_keep_going(context)) {
            return false;
        }
        if (records) {
            records[*count] = line;
        }
    }
    return true;
}

bool text_lines_as_strings(td_context *context, const uint8_t *data, size_t size, td_tensor *tensor) {
    utf8_text text;
    int64_t count;
    if (!text_as_utf8(context, data, size, &text) || !split(context, &text, NULL, &count)) {
        return false;
    }
    if (text.fault) {
        return td_fail(context, TD_MALFORMED_BODY, "%s", text.fault);
    }
    td_string *records = td_strings_new(context, 1, &count, tensor);
    if (!records || !split(context, &text, records, &count)) {
        return false;
    }
    td_keep_to_end(context, text.start);
    return true;
}
