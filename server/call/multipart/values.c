// A part's content as arguments.
#include "server/formats/values.h"
#include "server/call/multipart/part.h"
#include "server/call/posted.h"
#include "server/formats/foreign.h"
#include "server/formats/formats.h"
#include "server/formats/gzip.h"
#include "server/formats/json/json.h"
#include "server/text/encoding.h"
#include "server/text/json_cursor.h"

#include <strings.h>

// Text often ends in a line break, which is no part of a word. A longer run of space is left to the reader.
static byte_span without_final_space(byte_span bytes) {
    for (size_t i = 0;
         i < TEXT_MAX_TOKEN && bytes.size > 0 && json_is_space((char)bytes.data[bytes.size - 1]); i++) {
        bytes.size--;
    }
    return bytes;
}

// A part is a file if it starts with a format's signature, and otherwise text. Its file name cannot tell,
// since `curl -F 'x=<x.npy'` sends none and Python's clients make one up for text. A field may be a list, as
// in the query. Binary data is never valid text, and the reader of files has the better message for it.
static bool is_file(const form_part *part, byte_span content) {
    if (!part->filename && span_starts_with(content, "[")) {
        return false;
    }
    return formats_recognise(content) || !text_is_printable(content.data, content.size);
}

static bool add_file_values(decoder *in, const form_part *part, const td_values *found) {
    for (size_t i = 0; i < found->count; i++) {
        td_value value = found->items[i];
        if (found->count == 1 && !value.word) {
            value.name = part->name;
            value.pipeable |= part->filename != NULL;
        }
        if (!values_add_as(in->context, &in->values, &value, value.name)) {
            return false;
        }
    }
    td_free(in->context, found->items);
    return true;
}

static bool add_text(decoder *in, const char *name, byte_span text) {
    size_t count = in->values.count;
    if (json_add_text_value(in->context, &in->values, name, text)) {
        return true;
    }
    in->values.count = count;
    return values_add_unreadable(in, name);
}

// Damage to a file that may hold arguments by name stays an error, or the call might run without them.
static bool add_unread_file(decoder *in, const decoder *inner, const char *name) {
    bool is_nameless = !inner->own_format || td_values_find(&inner->values, "");
    return is_nameless ? values_add_unreadable(in, name) : values_add_refusal(in, name);
}

// `inner` reads the part as if it were a request of its own.
static bool decode_part(decoder *in, decoder *inner, const form_part *part) {
    byte_span content = part->content;
    if (!gzip_unpack_body(inner, part->headers[HEADER_CONTENT_ENCODING], &content)) {
        return false;
    }
    if (part->headers[HEADER_TENSOR_DTYPE]) {
        return raw_decode(inner, content, part->headers[HEADER_TENSOR_DTYPE],
                          part->headers[HEADER_TENSOR_SHAPE]) &&
               add_file_values(in, part, &inner->values);
    }
    if (!gzip_unpack_file(inner, &content)) {
        return false;
    }
    if (!in->op && strcmp(part->name, DEFINITION_ARGUMENT) == 0) {
        return posted_add_file(in, content);
    }
    if (part->filename && content.size == 0) {
        // A browser sends a file input that was left alone with an empty file name.
        return !*part->filename ||
               td_fail(in->context, TD_MALFORMED_BODY, "the file \"%.64s\" is empty", part->filename) ||
               values_add_unreadable(in, part->name);
    }
    if (!is_file(part, content)) {
        return part->filename && !foreign_refuse(in->context, content)
                   ? values_add_unreadable(in, part->name)
                   : add_text(in, part->name, without_final_space(content));
    }
    return formats_decode_file(inner, content) ? add_file_values(in, part, &inner->values)
                                               : add_unread_file(in, inner, part->name);
}

bool part_add_values(decoder *in, const form_part *part, const format **first_format) {
    // A browser fills a field of this name with the form's encoding.
    if (strcasecmp(part->name, "_charset_") == 0) {
        return true;
    }
    decoder inner = *in;
    inner.values = (td_values){0};
    inner.own_format = NULL;
    inner.is_part = true;
    size_t count = in->values.count;
    if (!decode_part(in, &inner, part)) {
        return false;
    }
    in->unpack_allowance = inner.unpack_allowance;
    bool was_read = in->values.count != count + 1 || !values_is_stand_in(&in->values.items[count]);
    // A file that could not be read, and is unused, has no say in the reply.
    if (!*first_format && was_read && (part->filename || inner.own_format != &format_json)) {
        *first_format = inner.own_format;
    }
    return true;
}
