#include "server/api/model_wait.h"

#include "server/api/exchange.h"
#include "server/api/state.h"

static server *server_of(const request *waiting) {
    return waiting->http->handler.data;
}

static void on_outcome(upstream_call *call) {
    request *waiting = call->owner;
    model_calls_free_sent(&waiting->job.context, &exchange_of(waiting)->models);
    scheduler_resume(waiting->http->jobs, &waiting->job, call->reply.size);
}

// The headers need no copies, since the call is dropped when the client leaves.
bool model_wait_send(request *waiting, upstream_call *call) {
    call->trace = (upstream_trace){waiting->id, request_header(waiting, "traceparent"),
                                   request_header(waiting, "tracestate")};
    call->owner = waiting;
    return upstream_send(server_of(waiting)->upstream, call);
}

static bool send_call(struct job *job) {
    upstream_call *call = &exchange_of(job->owner)->models.current->transfer;
    call->done = on_outcome;
    return model_wait_send(job->owner, call);
}

static void drop_call(struct job *job) {
    upstream_drop(&exchange_of(job->owner)->models.current->transfer);
}

static void release_calls(struct job *job) {
    model_calls_release(&exchange_of(job->owner)->models);
}

const job_waiter model_waiter = {send_call, drop_call, release_calls};
