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
    exchange_of(incoming)->tag = metrics_pipeline_tag(&daemon->metrics);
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
    (void)op;
    if (!daemon->ops_text) {
        daemon->ops_text = describe_ops_text(daemon->served.ops);
    }
    answer_kept(incoming, daemon->ops_text);
}

void answer_openapi(server *daemon, request *incoming, const td_op *op) {
    (void)op;
    if (!daemon->openapi_text) {
        daemon->openapi_text = openapi_text(daemon->served.ops, daemon->settings.token_file != NULL);
    }
    answer_kept(incoming, daemon->openapi_text);
}

void answer_describe_op(server *daemon, request *incoming, const td_op *op) {
    (void)daemon;
    request_answer_owned(incoming, MEDIA_JSON, describe_op_text(op));
}
