// The playground for a browser, and a few lines of usage for anyone else.
#include "server/api/routes.h"
#include "server/call/choice.h"
#include "server/playground/files.h"
#include "server/version.h"

#include <string.h>

static const char usage[] = "tensord " TENSORD_VERSION " runs tensor operations over HTTP.\n\n"
                            "  GET  /v1/ops        the ops, each with its arguments and an example\n"
                            "  POST /v1/ops/{op}   runs one on the tensors in the body\n\n"
                            "  curl -d '[[0,1],[2,0]]' localhost:8000/v1/ops/argwhere\n"
                            "  curl --data-binary @x.npy 'localhost:8000/v1/ops/reorg?stride=2' -o y.npy\n";

static const char policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

static void answer_file(request *incoming, const char *name) {
    const playground_file *file = playground_files;
    while (file->name && strcmp(file->name, name) != 0) {
        file++;
    }
    if (!file->name) {
        request_fail(incoming, TD_NOT_FOUND, "the playground has no file \"%.200s\"; its page is at /", name);
        return;
    }
    request_add_header(incoming, "Content-Security-Policy", policy);
    request_add_header(incoming, "X-Content-Type-Options", "nosniff");
    // A browser must not mix the modules of two releases.
    request_add_header(incoming, "Cache-Control", "no-cache");
    request_answer(incoming, 200, file->media_type, file->text);
}

void answer_home(server *daemon, request *incoming, const td_op *op) {
    (void)daemon, (void)op;
    const char *accept = request_header(incoming, "Accept");
    request_add_header(incoming, "Vary", "Accept");
    if (accept && choice_accept_names(accept, "text/html")) {
        answer_file(incoming, "index.html");
    } else {
        request_answer(incoming, 200, "text/plain; charset=utf-8", usage);
    }
}

void answer_playground_file(server *daemon, request *incoming, const td_op *op) {
    (void)daemon, (void)op;
    answer_file(incoming, strrchr(incoming->path, '/') + 1);
}
