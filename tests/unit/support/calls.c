#include "tests/unit/support/calls.h"

#include "tests/unit/support/support.h"

#include <string.h>

call_request text_request(const char *op, const char *query, const char *body) {
    return (call_request){.op = td_op_find(op),
                          .query = query,
                          .body = (const uint8_t *)body,
                          .body_size = strlen(body),
                          .max_body = (size_t)1 << 30,
                          .max_memory = (size_t)1 << 30};
}

char *reply_as_text(td_context *context, const reply *out) {
    size_t size = 0;
    for (size_t i = 0; i < out->part_count; i++) {
        size += out->parts[i].size;
    }
    assert_int_equal(size, out->size);
    char *text = reply_joined(context, out);
    assert_non_null(text);
    return text;
}

reply successful_call(td_context *context, const call_request *request) {
    reply out = {0};
    call_times times = {0};
    if (!call_run(context, request, &out, &times)) {
        fail_msg("%s?%s: %s", request->op->name, request->query, context->error.message);
    }
    return out;
}

void pipe_reply(td_context *context, const reply *out, call_request *request) {
    request->body = (const uint8_t *)reply_as_text(context, out);
    request->body_size = out->size;
    for (size_t header = 0; header < CALL_HEADER_COUNT; header++) {
        for (size_t i = 0; i < out->header_count; i++) {
            if (strcmp(out->headers[i].name, call_header_names[header]) == 0) {
                request->headers[header] = out->headers[i].value;
            }
        }
    }
}
