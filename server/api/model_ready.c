// Whether an op is ready: a job that pauses to ask each model that the op calls.
#include "server/api/json_tree.h"
#include "server/api/model_wait.h"
#include "server/api/routes.h"

typedef struct model_probe {
    upstream_call call;
    size_t asked;
} model_probe;

static bool check_outcome(struct job *job, const upstream_call *call) {
    td_error *error = &job->context.error;
    if (call->error.code != TD_OK) {
        td_error_set(error, TD_OVERLOADED, "%s", call->error.message);
    } else if (call->reply.status != 200) {
        td_error_set(error, TD_OVERLOADED, "the model server answered %u", call->reply.status);
    } else {
        return true;
    }
    td_error_prefix(error, "the model \"%.64s\" is not ready", call->model);
    exchange_of(job->owner)->models.was_turned_away = true;
    return false;
}

static void on_outcome(upstream_call *call) {
    request *waiting = call->owner;
    scheduler_resume(waiting->http->jobs, &waiting->job, 0);
}

static bool ask_next_model(struct job *job) {
    exchange *state = exchange_of(job->owner);
    const td_op *op = state->call.op;
    td_context *context = &job->context;
    if (!state->probe) {
        state->probe = account_allocate(&job->account, sizeof *state->probe, &context->error);
        if (!state->probe) {
            return false;
        }
        state->probe->asked = 0;
    } else if (!check_outcome(job, &state->probe->call)) {
        return false;
    }
    td_models models = td_op_models(op);
    job->wants_pause = state->probe->asked < models.count;
    if (job->wants_pause) {
        const td_model *model = models.items[state->probe->asked++];
        state->probe->call =
            (upstream_call){.model = model->name, .version = model->version, .done = on_outcome};
        return true;
    }
    // An op's name needs no escapes.
    job->reply.media_type = MEDIA_JSON;
    return reply_text(context, &job->reply, "{\"name\":\"") && reply_text(context, &job->reply, op->name) &&
           reply_text(context, &job->reply, "\",\"ready\":true}\n");
}

static bool send_probe(struct job *job) {
    return model_wait_send(job->owner, &exchange_of(job->owner)->probe->call);
}

static void drop_probe(struct job *job) {
    upstream_drop(&exchange_of(job->owner)->probe->call);
}

static void release_probe(struct job *job) {
    exchange *state = exchange_of(job->owner);
    if (state->probe) {
        account_release(&job->account, state->probe, sizeof *state->probe);
        state->probe = NULL;
    }
}

void answer_model_ready(server *daemon, request *incoming, const td_op *op) {
    static const job_waiter waiter = {send_probe, drop_probe, release_probe};
    if (!check_serving(daemon, incoming)) {
        return;
    }
    if (td_op_models(op).count == 0) {
        request_answer_owned(incoming, MEDIA_JSON,
                             tree_text(json_pack("{ss sb}", "name", op->name, "ready", true)));
        return;
    }
    exchange_of(incoming)->call.op = op;
    incoming->job.waiter = &waiter;
    request_start_job(incoming, ask_next_model);
}
