// The definition's reader, the planner and the runner. The input is a definition, a line break, and a body.
#include "server/catalogue/definition/definition.h"
#include "tests/fuzz/support/examples.h"
#include "tests/fuzz/support/requests.h"

#include <string.h>

#define MOST_BYTES ((size_t)16 << 20)

static const td_op *find_inner(void *data, td_context *context, const char *name) {
    (void)context, (void)name;
    return data;
}

static const td_op *read_op(td_context *context, const char *text, bool is_shared, const td_op *inner) {
    definition_sources sources = {.find_pipeline = find_inner, .data = (void *)inner, .is_shared = is_shared};
    const td_op *op = definition_read(context, "p", span_of_string(text), &sources);
    fuzz_require(op || td_code_status(context->error.code) / 100 == 4, "reading failed with: %s",
                 context->error.message);
    context->error.code = TD_OK;
    return op;
}

// Every "pipeline" step calls this one, which has a signature and a default.
static const char *const inner_text =
    "{\"arguments\":[{\"name\":\"logits\",\"shape\":[\"n\"]},\"k\"],\"defaults\":{\"k\":1},"
    "\"steps\":[{\"name\":\"t\",\"op\":\"top_k\",\"from\":\"logits\",\"args\":{\"k\":\"$k\"}}],"
    "\"results\":{\"classes\":\"$t.indices\"}}";

void fuzz_one(byte_span input) {
    td_context *scratch = test_context_new(false, 1);
    td_context *graphs = test_context_new(true, 1);
    test_host_of(graphs)->limit = MOST_BYTES;
    const char *text = take_until(scratch, &input, '\n');
    call_request request = request_from(scratch, input);
    const td_op *inner = read_op(graphs, inner_text, true, NULL);
    request.op = read_op(graphs, text, false, inner);
    const td_op *shared = request.op ? read_op(graphs, text, true, inner) : NULL;
    if (shared) {
        outcome plain = checked_call(scratch, &request, true);
        request.op = shared;
        outcome folded = checked_call(scratch, &request, true);
        if (plain.error.code != TD_TOO_LARGE && folded.error.code != TD_TOO_LARGE) {
            require_same(&plain, &folded, "with and without folding");
        }
    }
    test_context_free(graphs);
    test_context_free(scratch);
}

// The case tables have bodies such as {"pipeline":{...},"x":1}.
static void seed_case(const char *call, const char *body) {
    static const char opening[] = "{\"pipeline\":";
    if (strcmp(call, "../pipeline") != 0 || strncmp(body, opening, strlen(opening)) != 0) {
        return;
    }
    td_context *context = test_context_new(false, 1);
    const char *start = body + strlen(opening);
    json_cursor cursor = {.context = context, .start = start, .at = start, .end = start + strlen(start)};
    json_text text;
    if (json_skip_value(&cursor, &text)) {
        seed_add(span_of_string(cursor.at + (*cursor.at == ',')), "%.*s\n{", (int)text.size, text.data);
    }
    test_context_free(context);
}

void fuzz_write_seeds(void) {
    examples_each(seed_case);
}
