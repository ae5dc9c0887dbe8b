// A string tensor's elements as JSON: in quotes where they are UTF-8, and else as {"b64":"..."}.
#include "server/formats/json/print.h"
#include "server/text/encoding.h"
#include "server/text/json_quote.h"
#include "tensord/strings.h"

#include <nettle/base64.h>

// The bytes of a string between two looks at the cancel flag. A multiple of 3 gives base64 with no padding in
// the middle, and a small one wastes little of the reply's buffers.
#define STEP ((size_t)3 << 10)

static bool check_utf8(td_context *context, td_string string, bool *is_utf8) {
    *is_utf8 = true;
    // A character that one step cuts in two starts the next step.
    for (size_t at = 0; at < string.size && *is_utf8;) {
        size_t sound = text_utf8_length(string.data + at, TD_MIN(string.size - at, STEP));
        *is_utf8 = sound > 0;
        at += sound;
        if (!td_keep_going(context)) {
            return false;
        }
    }
    return true;
}

static bool needs_escape(char c) {
    return (uint8_t)c < ' ' || c == '"' || c == '\\';
}

static bool print_escape(td_context *context, char c, reply *out) {
    char quoted[JSON_QUOTED_SIZE(1)];
    size_t size = (size_t)(json_quote(quoted, &c, 1) - quoted);
    return reply_copy(context, out, quoted + 1, size - 2);
}

static bool print_escaped(td_context *context, td_string string, reply *out) {
    for (size_t at = 0; at < string.size;) {
        const char *rest = string.data + at;
        size_t plain = 0;
        while (plain < TD_MIN(string.size - at, STEP) && !needs_escape(rest[plain])) {
            plain++;
        }
        bool printed = plain > 0 ? reply_copy(context, out, rest, plain) : print_escape(context, *rest, out);
        if (!printed || !td_keep_going(context)) {
            return false;
        }
        at += TD_MAX(plain, 1);
    }
    return true;
}

static bool print_base64(td_context *context, td_string string, reply *out) {
    for (size_t at = 0; at < string.size; at += STEP) {
        size_t size = TD_MIN(string.size - at, STEP);
        char *room = reply_reserve(context, out, BASE64_ENCODE_RAW_LENGTH(size));
        if (!room) {
            return false;
        }
        base64_encode_raw(room, size, (const uint8_t *)string.data + at);
        if (!reply_commit(context, out, BASE64_ENCODE_RAW_LENGTH(size)) || !td_keep_going(context)) {
            return false;
        }
    }
    return true;
}

static bool print_element(td_context *context, td_string string, reply *out) {
    bool is_utf8;
    if (!check_utf8(context, string, &is_utf8)) {
        return false;
    }
    if (is_utf8) {
        return reply_text(context, out, "\"") && print_escaped(context, string, out) &&
               reply_text(context, out, "\"");
    }
    return reply_text(context, out, "{\"b64\":\"") && print_base64(context, string, out) &&
           reply_text(context, out, "\"}");
}

// Prints the list on `axis` that starts at the element `*next`, and moves that past the list.
static bool print_list(td_context *context, const td_tensor *tensor, int axis, size_t *next, reply *out) {
    if (axis == tensor->rank) {
        return td_keep_going(context) && print_element(context, td_string_at(tensor, (*next)++), out);
    }
    for (int64_t i = 0; i < tensor->shape[axis]; i++) {
        if (!reply_text(context, out, i == 0 ? "[" : ",") ||
            !print_list(context, tensor, axis + 1, next, out)) {
            return false;
        }
    }
    return reply_text(context, out, "]");
}

bool json_print_strings(td_context *context, const td_tensor *tensor, json_layout layout, reply *out) {
    td_tensor nested = *tensor;
    if (layout == JSON_FLAT) {
        nested.rank = 1;
        nested.shape[0] = (int64_t)tensor->count;
    }
    return print_list(context, &nested, 0, &(size_t){0}, out);
}
