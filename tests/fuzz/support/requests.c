#include "tests/fuzz/support/requests.h"

#include "tests/unit/support/calls.h"

#include <stdlib.h>
#include <string.h>

#define MAX_BODY ((size_t)256 << 10)
#define MAX_MEMORY ((size_t)2 << 20)
#define SHOWN(request) (int)TD_MIN((request).body_size, 300), (const char *)(request).body

static bool take_prefix(byte_span *input, const char *prefix) {
    size_t length = strlen(prefix);
    if (input->size < length || memcmp(input->data, prefix, length) != 0) {
        return false;
    }
    input->data += length;
    input->size -= length;
    return true;
}

static bool take_header(td_context *scratch, byte_span *input, call_request *request) {
    for (size_t i = 0; i < CALL_HEADER_COUNT; i++) {
        if (take_prefix(input, call_header_names[i])) {
            request->headers[i] = take_until(scratch, input, '\n');
            return true;
        }
    }
    return false;
}

call_request request_from(td_context *scratch, byte_span input) {
    call_request request = text_request("identity", "", "");
    while (take_header(scratch, &input, &request)) {
    }
    request.body = input.data;
    request.body_size = input.size;
    request.max_body = MAX_BODY;
    request.max_memory = MAX_MEMORY;
    return request;
}

static bool expand_first(td_context *scratch, call_request *request) {
    const char *body = (const char *)request->body;
    const char *end = body + request->body_size;
    const char *opening = memmem(body, request->body_size, "<<", 2);
    const char *closing = opening ? memmem(opening, (size_t)(end - opening), ">>", 2) : NULL;
    if (!closing) {
        return false;
    }
    char *colon = NULL;
    size_t count = strtoul(opening + 2, &colon, 10);
    size_t length = (size_t)(closing - colon) - 1;
    if (*colon != ':' || length == 0 || count > MAX_BODY || request->body_size + count * length > MAX_BODY) {
        return false;
    }
    request->body_size += count * length - (size_t)(closing + 2 - opening);
    char *at = td_allocate(scratch, request->body_size, 1);
    fuzz_require(at, "%s", scratch->error.message);
    request->body = (const uint8_t *)at;
    at = mempcpy(at, body, (size_t)(opening - body));
    for (size_t i = 0; i < count; i++) {
        at = mempcpy(at, colon + 1, length);
    }
    memcpy(at, closing + 2, (size_t)(end - closing) - 2);
    return true;
}

void expand_repeats(td_context *scratch, call_request *request) {
    for (int i = 0; i < 4 && expand_first(scratch, request); i++) {
    }
}

static void keep_reply(td_context *scratch, const reply *out, call_request *echo) {
    pipe_reply(scratch, out, echo);
    for (size_t i = 0; i < CALL_HEADER_COUNT; i++) {
        const char *value = echo->headers[i];
        echo->headers[i] = value ? td_copy_text(scratch, value, strlen(value)) : NULL;
    }
}

outcome checked_call(td_context *scratch, const call_request *request, bool simd) {
    td_context *context = test_context_new(simd, 1);
    test_host *host = test_host_of(context);
    host->limit = request->max_memory;
    reply out = {0};
    bool done = call_run(context, request, &out, &(call_times){0});
    outcome result = {context->error, text_request("identity", "", "")};
    td_code code = result.error.code;
    if (done) {
        fuzz_require(code == TD_OK && out.media_type, "a success with the error \"%s\", or no media type",
                     result.error.message);
        keep_reply(scratch, &out, &result.echo);
    } else {
        fuzz_require(td_code_status(code) / 100 == 4 && result.error.message[0],
                     "a failure with the code %s and the message \"%s\"", td_code_name(code),
                     result.error.message);
        fuzz_require(host->used == 0, "%zu bytes are held after \"%s\"", host->used, result.error.message);
    }
    test_context_free(context);
    return result;
}

static bool same_headers(const call_request *first, const call_request *second) {
    for (size_t i = 0; i < CALL_HEADER_COUNT; i++) {
        const char *one = first->headers[i];
        const char *other = second->headers[i];
        if (one && other ? strcmp(one, other) != 0 : one != other) {
            return false;
        }
    }
    return true;
}

void require_same(const outcome *first, const outcome *second, const char *what) {
    fuzz_require(
        first->error.code == second->error.code && strcmp(first->error.message, second->error.message) == 0,
        "%s: the errors differ: \"%s\" and \"%s\"", what, first->error.message, second->error.message);
    fuzz_require(first->echo.body_size == second->echo.body_size &&
                     memcmp(first->echo.body, second->echo.body, first->echo.body_size) == 0 &&
                     same_headers(&first->echo, &second->echo),
                 "%s: the replies differ: %.*s and %.*s", what, SHOWN(first->echo), SHOWN(second->echo));
}

static outcome as_json(td_context *scratch, call_request request) {
    request.query = "format=json";
    return checked_call(scratch, &request, true);
}

void check_round_trip(td_context *scratch, const call_request *request) {
    outcome first = checked_call(scratch, request, true);
    if (first.error.code != TD_OK) {
        return;
    }
    outcome second = checked_call(scratch, &first.echo, false);
    require_same(&first, &second, "a reply, posted again");
    if (format_json.recognise((byte_span){first.echo.body, first.echo.body_size, NULL})) {
        return;
    }
    outcome sent = as_json(scratch, *request);
    if (sent.error.code != TD_TOO_LARGE) {
        outcome returned = as_json(scratch, first.echo);
        require_same(&sent, &returned, "the request and its reply, as JSON");
    }
}
