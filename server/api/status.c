// The routes that tell of the daemon itself.
#include "server/api/routes.h"
#include "server/version.h"

void answer_home(server *daemon, request *incoming, const td_op *op) {
    (void)daemon, (void)op;
    request_answer(incoming, 200, "text/plain; charset=utf-8",
                   "tensord " TENSORD_VERSION " runs tensor operations over HTTP.\n\n"
                   "  GET  /v1/ops        the ops, each with its arguments and an example\n"
                   "  POST /v1/ops/{op}   runs one on the tensors in the body\n\n"
                   "  curl -d '[[0,1],[2,0]]' localhost:8000/v1/ops/argwhere\n"
                   "  curl --data-binary @x.npy 'localhost:8000/v1/ops/reorg?stride=2' -o y.npy\n");
}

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
                         metrics_text(&daemon->metrics, &daemon->http));
}
