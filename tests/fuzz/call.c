// The query, negotiation, binding and every op. The input is a line "op?query", header lines, and the body.
// As in a URL, the op ../pipeline is the route for a pipeline that the request defines.
#include "server/formats/formats.h"
#include "tests/fuzz/support/examples.h"
#include "tests/fuzz/support/requests.h"

#include <stdio.h>
#include <string.h>

static void check_both_kernels(td_context *scratch, const call_request *request) {
    outcome fast = checked_call(scratch, request, true);
    outcome portable = checked_call(scratch, request, false);
    // Two kernels need not take the same memory.
    if (fast.error.code != TD_TOO_LARGE && portable.error.code != TD_TOO_LARGE) {
        require_same(&fast, &portable, "simd on and off");
    }
}

void fuzz_one(byte_span input) {
    td_context *scratch = test_context_new(false, 1);
    char *line = take_until(scratch, &input, '\n');
    call_request request = request_from(scratch, input);
    const char *name = strsep(&line, "?");
    request.op = td_op_find(name);
    request.query = line ? line : "";
    if (request.op || strcmp(name, "../pipeline") == 0) {
        expand_repeats(scratch, &request);
        check_both_kernels(scratch, &request);
    }
    test_context_free(scratch);
}

static void seed_call(const char *call, const char *body) {
    char line[1024];
    (void)snprintf(line, sizeof line, "%s\n", call);
    seed_add(span_of_string(body), "%s", line);
    for (const format *const *entry = formats; *entry; entry++) {
        seed_in_format(line, *entry, body);
    }
}

static void seed_negotiation(const td_op *op, const format *kind) {
    byte_span body = span_of_string(op->example_request);
    seed_add(body, "%s\nAccept: %s;q=0.9, */*;q=0.1\n", op->name, kind->media_type);
    seed_add(body, "%s?format=%s&results=%s\n", op->name, kind->name, op->results[0].name);
}

// Each parameter in the query, and the example with the first list in it made long.
static void seed_arguments(const td_op *op) {
    const char *body = op->example_request;
    for (const td_parameter *parameter = op->parameters; parameter->name; parameter++) {
        seed_add(span_of_string(body), "%s?%s=%s\n", op->name, parameter->name,
                 parameter->fallback ? parameter->fallback : "1,2");
    }
    const char *list = strchr(body, '[');
    const char *end = list ? strstr(list, "]]") : NULL;
    if (end) {
        seed_add(span_of_string(list + 1), "%s\n%.*s[<<100:%.*s,>>", op->name, (int)(list - body), body,
                 (int)(end - list), list + 1);
    }
}

void fuzz_write_seeds(void) {
    examples_each(seed_call);
    for (const td_op *const *op = td_ops; *op; op++) {
        seed_arguments(*op);
        for (const format *const *entry = formats; *entry; entry++) {
            seed_negotiation(*op, *entry);
        }
    }
}
