// The routes that tell of the daemon itself.
#include "server/api/routes.h"

void answer_alive(server *daemon, request *incoming, const td_op *op) {
    (void)daemon, (void)op;
    request_answer(incoming, 200, MEDIA_JSON, "{\"live\":true}\n");
}

bool check_serving(const server *daemon, request *incoming) {
    if (daemon->phase != SERVING) {
        request_fail(incoming, TD_SHUTTING_DOWN, "the server is draining");
    }
    return daemon->phase == SERVING;
}

void answer_ready(server *daemon, request *incoming, const td_op *op) {
    (void)op;
    if (check_serving(daemon, incoming)) {
        request_answer(incoming, 200, MEDIA_JSON, "{\"ready\":true}\n");
    }
}

void answer_metrics(server *daemon, request *incoming, const td_op *op) {
    (void)op;
    request_answer_owned(incoming, "text/plain; version=0.0.4; charset=utf-8",
                         metrics_text(&daemon->metrics, &daemon->http, &daemon->folder));
}
