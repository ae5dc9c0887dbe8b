// Splits a body at its boundaries. Parts are views of the body, so a file is not copied.
#include "server/call/multipart/multipart.h"

#include "server/call/multipart/part.h"
#include "server/formats/binary/binary.h"
#include "server/formats/image/image.h"
#include "server/formats/json/json.h"
#include "server/text/words.h"

#include <stdio.h>
#include <strings.h>

#define MEDIA_TYPE "multipart/form-data"
// The standard allows a boundary of 70 bytes, and some clients send more.
#define MAX_BOUNDARY 200
// The most blanks that may follow a boundary on its line.
#define MAX_PADDING 256

typedef struct {
    td_context *context;
    byte_span body;
    // A line feed, two hyphens and the boundary.
    char mark[MAX_BOUNDARY + 4];
    // The line ending after the first boundary. Bodies written by hand often lack the carriage return.
    const char *newline;
    // The last boundary found: where the part before it ends, and where the one after it starts.
    size_t before, after;
    bool is_closed;
} splitter;

bool multipart_is_declared(const call_request *request) {
    const char *type = request->headers[HEADER_CONTENT_TYPE];
    return type && text_is_word(type, strcspn(type, "; \t"), MEDIA_TYPE);
}

bool multipart_refuse_undeclared(td_context *context, byte_span body) {
    if (!span_starts_with(body, "--")) {
        return true;
    }
    char start[1024] = {0};
    memcpy(start, body.data, TD_MIN(body.size, sizeof start - 1));
    return !strcasestr(start, "\nContent-Disposition:") ||
           td_fail(context, TD_MALFORMED_BODY,
                   "the body looks like a multipart form from byte 0, but lacks the header "
                   "Content-Type: " MEDIA_TYPE
                   "; boundary=%.*s (most clients add it unless Content-Type is set by hand)",
                   (int)TD_MIN(strcspn(start + 2, "\r\n"), MAX_BOUNDARY), start + 2);
}

static bool read_boundary(splitter *form, const char *content_type) {
    char *list = td_copy_text(form->context, content_type, strlen(content_type));
    if (!list) {
        return false;
    }
    const char *key;
    char *value;
    while (part_next_parameter(&list, &key, &value)) {
        if (strcasecmp(key, "boundary") == 0 && *value) {
            return snprintf(form->mark, sizeof form->mark, "\n--%s", value) < (int)sizeof form->mark ||
                   td_fail(form->context, TD_MALFORMED_BODY,
                           "the boundary has %zu bytes, above the limit of %d", strlen(value), MAX_BOUNDARY);
        }
    }
    return td_fail(
        form->context, TD_MALFORMED_BODY,
        "Content-Type names no boundary; let the client set that header, as curl -F and FormData do");
}

// Whether the boundary's text, which ends at `end`, is all of its line. If so, moves past that line.
static bool take_line_end(splitter *form, size_t end) {
    byte_span rest = span_from(form->body, end);
    if (span_starts_with(rest, "--")) {
        form->is_closed = true;
        return true;
    }
    for (int i = 0; i < MAX_PADDING && (span_starts_with(rest, " ") || span_starts_with(rest, "\t")); i++) {
        rest = span_from(rest, 1);
    }
    const char *newline = form->newline ? form->newline : span_starts_with(rest, "\r") ? "\r\n" : "\n";
    if (!span_starts_with(rest, newline)) {
        return false;
    }
    form->newline = newline;
    form->after = form->body.size - rest.size + strlen(newline);
    return true;
}

// Whether the mark at `at`, somewhere after the last boundary, is the next one.
static bool take_boundary(splitter *form, size_t at) {
    bool needs_return = form->newline && *form->newline == '\r';
    if (needs_return && (at == form->after || form->body.data[at - 1] != '\r')) {
        return false;
    }
    form->before = at - needs_return;
    return take_line_end(form, at + strlen(form->mark));
}

// Gives false if no boundary is left. A cancel also gives false, and sets the error.
static bool find_boundary(splitter *form) {
    size_t length = strlen(form->mark);
    for (size_t at = form->after; at < form->body.size && td_keep_going(form->context);) {
        size_t window = TD_MIN(form->body.size - at, BINARY_STEP + length);
        const uint8_t *found = memmem(form->body.data + at, window, form->mark, length);
        at = found ? (size_t)(found - form->body.data) : at + BINARY_STEP;
        if (found && take_boundary(form, at++)) {
            return true;
        }
    }
    return false;
}

static bool open_form(splitter *form) {
    const char *opening = form->mark + 1;
    return (span_starts_with(form->body, opening) && take_line_end(form, strlen(opening))) ||
           find_boundary(form) ||
           td_fail(form->context, TD_MALFORMED_BODY,
                   "the body ends at byte %zu with no line \"%s\", the boundary that Content-Type names",
                   form->body.size, opening);
}

static bool add_next_part(decoder *in, splitter *form, const format **first_format) {
    td_context *context = in->context;
    size_t start = form->after;
    bool is_whole = find_boundary(form);
    byte_span bytes = span_from(form->body, start);
    bytes.size = (is_whole ? form->before : form->body.size) - start;
    if (!is_whole) {
        td_error_set(&context->error, TD_MALFORMED_BODY,
                     "the body is cut off at byte %zu, before the closing line \"%s--\"", form->body.size,
                     form->mark + 1);
    }
    // The headers of a part that is cut off are read for its name.
    form_part part = {0};
    if (part_read(context, bytes, form->newline, &part) && is_whole &&
        part_add_values(in, &part, first_format)) {
        return true;
    }
    if (part.name && *part.name) {
        td_error_prefix(&context->error, "part \"%.64s\" at byte %zu", part.name, start);
    } else {
        td_error_prefix(&context->error, "the part at byte %zu", start);
    }
    return false;
}

static bool add_parts(decoder *in, splitter *form) {
    const format *first_format = NULL;
    for (size_t count = 0; !form->is_closed; count++) {
        if (count == TD_MAX_VALUES) {
            return td_fail(in->context, TD_TOO_LARGE, "there are more parts than the limit of %d",
                           TD_MAX_VALUES);
        }
        if (!add_next_part(in, form, &first_format)) {
            return false;
        }
    }
    in->own_format = first_format ? first_format : &format_json;
    return image_join_repeats(in->context, &in->values) && json_join_repeats(in->context, &in->values, 0);
}

bool multipart_decode(decoder *in, const call_request *request, byte_span body) {
    const char *const *headers = request->headers;
    if (headers[HEADER_TENSOR_DTYPE]) {
        return td_fail(
            in->context, TD_MALFORMED_BODY,
            "Tensor-Dtype cannot describe a multipart body; put it and Tensor-Shape on the raw part");
    }
    splitter form = {.context = in->context, .body = body};
    if (read_boundary(&form, headers[HEADER_CONTENT_TYPE]) && open_form(&form) && add_parts(in, &form)) {
        return true;
    }
    td_error_prefix(&in->context->error, "multipart");
    return false;
}
