// The routes under /v1.
#include "server/api/describe.h"
#include "server/api/routes.h"

void answer_run_op(server *daemon, request *incoming, const td_op *op) {
    if (daemon->phase == CUTTING_OFF) {
        request_fail(incoming, TD_SHUTTING_DOWN, "the server is shutting down; try again");
    } else {
        request_start_job(incoming, op);
    }
}

void answer_list_ops(server *daemon, request *incoming, const td_op *op) {
    (void)op;
    request_answer_owned(incoming, MEDIA_JSON, describe_ops_text(daemon->ops));
}

void answer_describe_op(server *daemon, request *incoming, const td_op *op) {
    (void)daemon;
    request_answer_owned(incoming, MEDIA_JSON, describe_op_text(op));
}
