// The message in a model server's error.
#include "server/call/inference/response.h"

#include <unistr.h>

// An error's body is searched no further than this.
#define MOST_SEARCHED ((size_t)64 << 10)
#define MOST_NESTED 4

// Control characters, line separators, and the marks that turn the direction of the text around them.
static bool is_unprintable(ucs4_t c) {
    return c <= ' ' || (c >= 0x7F && c <= 0x9F) || (c >= 0x2028 && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069);
}

inference_message inference_plain_message(const char *text, size_t size) {
    inference_message message = {{0}};
    // The loop may still add a space and a character of four bytes, and then come the dots.
    const size_t room = sizeof message.text - sizeof " 1234...";
    size_t used = 0, at = 0;
    for (bool has_gap = false; at < TD_MIN(size, MOST_SEARCHED) && used <= room;) {
        ucs4_t c;
        at += (size_t)u8_mbtouc(&c, (const uint8_t *)text + at, size - at);
        if (is_unprintable(c)) {
            has_gap = used > 0;
            continue;
        }
        if (has_gap) {
            message.text[used++] = ' ';
        }
        has_gap = false;
        used += (size_t)u8_uctomb((uint8_t *)message.text + used, c, 4);
    }
    if (at < size) {
        memcpy(message.text + used, "...", sizeof "...");
    }
    return message;
}

typedef struct {
    json_text found;
    int depth;
} search;

// Triton, KServe and MLServer write {"error": text}. FastAPI, on which the last two run, writes {"detail":
// text} or a list of faults, which is shown as it is. Gateways write {"message": text} or {"error":
// {"message": text}}.
static bool seek_message(json_cursor *cursor, json_text key, void *state) {
    search *so_far = state;
    char first = json_peek(cursor);
    bool is_message =
        json_text_is(key, "error") || json_text_is(key, "detail") || json_text_is(key, "message");
    if (!is_message || so_far->found.size > 0 || !(first == '"' || first == '[' || first == '{')) {
        return json_skip_value(cursor, &(json_text){0});
    }
    if (first == '{' && so_far->depth++ < MOST_NESTED) {
        return json_each_member(cursor, seek_message, so_far);
    }
    return first == '"' ? json_read_string(cursor, &so_far->found) : json_skip_value(cursor, &so_far->found);
}

inference_message inference_error_message(td_context *context, byte_span body) {
    search so_far = {0};
    json_cursor cursor;
    bool is_json = json_open(context, body.data, TD_MIN(body.size, MOST_SEARCHED), &cursor) &&
                   json_each_member(&cursor, seek_message, &so_far);
    if (!is_json &&
        (context->error.code == TD_MALFORMED_BODY || context->error.code == TD_INVALID_ARGUMENT)) {
        context->error.code = TD_OK;
    }
    return so_far.found.size > 0 ? inference_plain_message(so_far.found.data, so_far.found.size)
                                 : inference_plain_message((const char *)body.data, body.size);
}
