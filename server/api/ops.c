// The routes that run and describe ops.
#include "server/api/describe.h"
#include "server/api/openapi.h"
#include "server/api/routes.h"

void answer_run_op(server *daemon, request *incoming, const td_op *op) {
    if (daemon->phase == CUTTING_OFF) {
        request_fail(incoming, TD_SHUTTING_DOWN, "the server is shutting down; try again");
    } else {
        exchange_start_call(incoming, op);
    }
}

void answer_run_pipeline(server *daemon, request *incoming, const td_op *op) {
    (void)op;
    exchange_of(incoming)->op_label = "/v1/pipeline";
    answer_run_op(daemon, incoming, NULL);
}

// `text` is NULL if it could not be made, and the next request tries again.
static void answer_kept(request *incoming, const char *text) {
    if (text) {
        request_answer(incoming, 200, MEDIA_JSON, text);
    } else {
        request_answer_owned(incoming, MEDIA_JSON, NULL);
    }
}

void answer_list_ops(server *daemon, request *incoming, const td_op *op) {
    (void)daemon, (void)op;
    catalogue *snapshot = exchange_of(incoming)->snapshot;
    if (!snapshot->ops_text) {
        snapshot->ops_text = describe_ops_text(snapshot->ops);
    }
    answer_kept(incoming, snapshot->ops_text);
}

void answer_openapi(server *daemon, request *incoming, const td_op *op) {
    (void)op;
    catalogue *snapshot = exchange_of(incoming)->snapshot;
    if (!snapshot->openapi_text) {
        snapshot->openapi_text = openapi_text(snapshot->ops, daemon->settings.token_file != NULL);
    }
    answer_kept(incoming, snapshot->openapi_text);
}

void answer_describe_op(server *daemon, request *incoming, const td_op *op) {
    (void)daemon;
    request_answer_owned(incoming, MEDIA_JSON, describe_op_text(op));
}
