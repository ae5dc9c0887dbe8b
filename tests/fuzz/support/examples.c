#include "tests/fuzz/support/examples.h"

#include "server/text/read_file.h"
#include "tests/fuzz/support/requests.h"
#include "tests/unit/support/calls.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CASE_TABLES "tests/integration/cases/*.txt"

static void visit_table(const char *path, void (*visit)(const char *call, const char *body)) {
    size_t size;
    char *text = read_file(path, &size);
    fuzz_require(text, "cannot read %s", path);
    for (char *rest = text; rest;) {
        char *line = strsep(&rest, "\n");
        char *arrow = strstr(line, " -> ");
        if (arrow && line[0] != '#') {
            *arrow = '\0';
            const char *call = strsep(&line, " ");
            visit(call, line ? line : "");
        }
    }
    free(text);
}

void examples_each(void (*visit)(const char *call, const char *body)) {
    for (const td_op *const *op = td_ops; *op; op++) {
        visit((*op)->name, (*op)->example_request);
    }
    for (td_dtype dtype = 0; td_dtype_in(dtype, TD_NUMERIC); dtype++) {
        char body[128];
        (void)snprintf(body, sizeof body, "{\"dtype\":\"%s\",\"data\":[[0,1,1],[1,0,0]]}",
                       td_dtype_name(dtype));
        visit("identity", body);
    }
    glob_t tables;
    fuzz_require(glob(CASE_TABLES, 0, NULL, &tables) == 0, "no file matches " CASE_TABLES);
    for (size_t i = 0; i < tables.gl_pathc; i++) {
        visit_table(tables.gl_pathv[i], visit);
    }
    globfree(&tables);
}

void seed_in_format(const char *head, const format *kind, const char *body) {
    td_context *context = test_context_new(false, 1);
    char query[64];
    (void)snprintf(query, sizeof query, "format=%s", kind->name);
    call_request request = request_from(context, span_of_string(body));
    request.query = query;
    reply out = {0};
    if (call_run(context, &request, &out, &(call_times){0})) {
        char headers[2048] = "";
        for (size_t i = 0; i < out.header_count; i++) {
            size_t used = strlen(headers);
            (void)snprintf(headers + used, sizeof headers - used, "%s: %s\n", out.headers[i].name,
                           out.headers[i].value);
        }
        const uint8_t *bytes = (const uint8_t *)reply_as_text(context, &out);
        seed_add((byte_span){bytes, out.size, NULL}, "%s%s", head, headers);
    }
    test_context_free(context);
}

static const format *seeded_format;

static void seed_body(const char *call, const char *body) {
    (void)call;
    seed_in_format("", seeded_format, body);
}

void seed_examples_in(const format *kind) {
    seeded_format = kind;
    examples_each(seed_body);
}
