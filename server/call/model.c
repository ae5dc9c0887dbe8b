#include "server/call/model.h"

#include "server/call/inference/inference.h"
#include "server/call/inference/response.h"
#include "server/formats/values.h"
#include "tensord/names.h"

static bool check_status(td_context *context, model_calls *calls, byte_span body) {
    const upstream_call *transfer = &calls->current->transfer;
    unsigned status = transfer->reply.status;
    if (transfer->error.code != TD_OK) {
        td_error_set(&context->error, transfer->error.code, "%s", transfer->error.message);
    } else if (status != 200) {
        inference_message message = inference_error_message(context, body);
        td_error_set(&context->error, status == 429 || status == 503 ? TD_OVERLOADED : TD_UPSTREAM_FAILED,
                     "the model server answered %u%s%s", status, *message.text ? ": " : "", message.text);
    } else {
        return true;
    }
    calls->was_turned_away = context->error.code == TD_OVERLOADED;
    return false;
}

static bool uses_none(const value_picker *picker, const char *name) {
    (void)picker, (void)name;
    return false;
}

static const td_value *find_output(td_context *context, const td_values *sent, const char *name) {
    const td_value *found = name ? td_values_find(sent, name) : sent->count == 1 ? sent->items : NULL;
    if (!found && name) {
        td_error_set(&context->error, TD_MALFORMED_BODY, "it lacks the output \"%.64s\", and has %s", name,
                     sent->count ? td_names_of(sent).text : "none");
    } else if (!found) {
        td_error_set(&context->error, TD_MALFORMED_BODY,
                     "it has %zu outputs (%s), so the step must choose with \"outputs\"", sent->count,
                     td_names_of(sent).text);
    }
    for (size_t i = 0; found && i < sent->count; i++) {
        if (&sent->items[i] != found && strcmp(sent->items[i].name, found->name) == 0) {
            td_error_set(&context->error, TD_MALFORMED_BODY, "it has the output \"%.64s\" twice",
                         found->name);
            return NULL;
        }
    }
    return found;
}

// The picker uses no output in advance, so one that cannot be read is a fault only once the step takes it.
static td_tensor *read_outputs(td_context *context, const model_call *call, byte_span body) {
    static const value_picker picker = {uses_none};
    const char *json_length = call->transfer.reply.json_length;
    td_links wanted = call->model->outputs;
    size_t count = TD_MAX(wanted.count, 1);
    decoder in = {.context = context, .picker = &picker};
    td_tensor *tensors = inference_read_response(&in, body, *json_length ? json_length : NULL)
                             ? td_allocate(context, count, sizeof *tensors)
                             : NULL;
    for (size_t i = 0; tensors && i < count; i++) {
        const td_value *output = find_output(context, &in.values, wanted.count ? wanted.items[i].name : NULL);
        if (!output || !td_value_read(context, output, &tensors[i])) {
            return NULL;
        }
    }
    return tensors;
}

// What would be the caller's fault in a request is the server's here.
static void blame_server(td_error *error) {
    if (error->code == TD_MALFORMED_BODY || error->code == TD_INVALID_ARGUMENT ||
        error->code == TD_UNSUPPORTED_FORMAT || error->code == TD_TOO_LARGE) {
        inference_message cause = inference_plain_message(error->message, strlen(error->message));
        error->code = TD_OK;
        td_error_set(error, TD_UPSTREAM_FAILED,
                     "the model server answered 200, but its reply cannot be used: %s", cause.text);
    }
}

static bool answer(td_context *context, model_calls *calls, td_run *run) {
    const upstream_reply *received = &calls->current->transfer.reply;
    const byte_span body = {received->body ? received->body : (const uint8_t *)"", received->size, NULL};
    td_run_drop_question(run);
    td_scope scope = td_scope_open(context);
    const td_tensor *outputs =
        check_status(context, calls, body) ? read_outputs(context, calls->current, body) : NULL;
    if (!outputs) {
        blame_server(&context->error);
        td_run_blame(run);
        return false;
    }
    td_run_answer(run, outputs);
    td_scope_close(context, scope);
    return true;
}

static model_call *new_call(td_context *context, const call_request *request, const td_question *question) {
    model_calls *calls = request->models;
    // The run holds the tensors. The request takes no references, so that one discard frees all that is its
    // own.
    calls->request_scope = td_scope_open(context);
    td_values borrowed = {0};
    for (size_t i = 0; i < question->inputs.count; i++) {
        if (!values_add_as(context, &borrowed, &question->inputs.items[i], question->inputs.items[i].name)) {
            return NULL;
        }
        borrowed.items[i].tensor.buffer = NULL;
    }
    reply out = {0};
    inference_form form = calls->sends_json ? INFERENCE_AS_JSON : INFERENCE_AS_BINARY;
    model_call *call =
        inference_write_request(context, request, form, &borrowed, question->model->outputs, &out)
            ? account_allocate(calls->memory, sizeof *call, &context->error)
            : NULL;
    if (call) {
        *call = (model_call){.transfer = {.model = question->model->name,
                                          .version = question->model->version,
                                          .request = &call->request,
                                          .memory = calls->memory},
                             .request = out};
    }
    return call;
}

bool model_advance(td_context *context, const call_request *request, td_run *run, td_values *results,
                   bool *must_wait) {
    model_calls *calls = request->models;
    td_question question;
    while (td_run_advance(run, &question, results)) {
        if (!question.model) {
            return true;
        }
        model_call **next = calls->current ? &calls->current->next : &calls->first;
        *must_wait = !*next;
        if (!*next && !(*next = new_call(context, request, &question))) {
            td_run_blame(run);
            return false;
        }
        calls->current = *next;
        calls->current->model = question.model;
        if (*must_wait) {
            calls->run = run;
            return true;
        }
        if (!answer(context, calls, run)) {
            return false;
        }
    }
    return false;
}

void model_calls_free_sent(td_context *context, const model_calls *calls) {
    td_scope_discard(context, calls->request_scope);
    td_run_drop_question(calls->run);
}

bool model_take_outcome(td_context *context, const call_request *request, td_run *run) {
    model_calls_free_sent(context, request->models);
    return answer(context, request->models, run);
}

void model_calls_withdraw(model_calls *calls) {
    model_call **last = &calls->first;
    while (*last != calls->current) {
        last = &(*last)->next;
    }
    account_release(calls->memory, *last, sizeof **last);
    *last = calls->current = NULL;
    calls->paused = NULL;
}

void model_calls_release(model_calls *calls) {
    for (model_call *call = calls->first, *next; call; call = next) {
        next = call->next;
        upstream_reply_release(calls->memory, &call->transfer.reply);
        account_release(calls->memory, call, sizeof *call);
    }
    calls->first = calls->current = NULL;
    calls->paused = NULL;
}
