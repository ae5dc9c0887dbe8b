#include "server/api/exchange.h"

#include "server/api/model_wait.h"

#include <stdlib.h>
#include <string.h>

// The job gets copies, because libmicrohttpd frees its own when the client leaves.
static bool copy_headers(request *incoming) {
    const char **values = exchange_of(incoming)->call.headers;
    size_t size = 1;
    for (size_t i = 0; i < CALL_HEADER_COUNT; i++) {
        values[i] = request_header(incoming, call_header_names[i]);
        size += values[i] ? strlen(values[i]) + 1 : 0;
    }
    char *at = exchange_of(incoming)->header_copies = malloc(size);
    if (!at) {
        request_fail(incoming, TD_OVERLOADED, "the system has no memory for the request; try again");
        return false;
    }
    for (size_t i = 0; i < CALL_HEADER_COUNT; i++) {
        const char *value = values[i];
        if (value) {
            values[i] = at;
            at = stpcpy(at, value) + 1;
        }
    }
    return true;
}

static bool run_call(struct job *job) {
    exchange *state = exchange_of(job->owner);
    state->call.body = job->body ? job->body : (const uint8_t *)"";
    state->call.body_size = job->body_size;
    if (!state->models.paused) {
        state->times = (call_times){0};
    }
    bool is_sound = call_run(&job->context, &state->call, &job->reply, &state->times);
    if (state->models.paused && !job_may_pause(job)) {
        model_calls_withdraw(&state->models);
        return false;
    }
    job->wants_pause = state->models.paused != NULL;
    job->is_final = is_sound && !job->wants_pause && job->context.shared;
    return is_sound;
}

static void allow_models(request *incoming) {
    exchange *state = exchange_of(incoming);
    state->models.memory = &incoming->job.account;
    state->models.sends_json = incoming->http->settings->upstream_format == UPSTREAM_JSON;
    state->call.models = &state->models;
    incoming->job.waiter = &model_waiter;
}

void exchange_start_call(request *incoming, const td_op *op) {
    call_request *call = &exchange_of(incoming)->call;
    call->op = op;
    call->snapshot = exchange_of(incoming)->snapshot;
    call->query = incoming->query;
    call->max_body = incoming->http->settings->max_body;
    call->max_memory = incoming->http->settings->max_memory;
    if (!op || td_op_models(op).count > 0) {
        allow_models(incoming);
    }
    if (copy_headers(incoming)) {
        request_start_job(incoming, run_call);
    }
}

// Milliseconds with three decimals. It runs four times a request, where printf shows in the profile.
static char *put_duration(char *out, const char *label, uint64_t ns) {
    char digits[24];
    char *first = digits + sizeof digits;
    for (uint64_t us = ns / 1000, place = 0; us > 0 || place < 4; us /= 10, place++) {
        if (place == 3) {
            *--first = '.';
        }
        *--first = (char)('0' + us % 10);
    }
    return mempcpy(stpcpy(out, label), first, (size_t)(digits + sizeof digits - first));
}

void exchange_add_timing(request *answered) {
    exchange *state = exchange_of(answered);
    char *end = put_duration(state->server_timing, "queue;dur=", answered->job.queue_ns);
    end = put_duration(end, ", decode;dur=", state->times.decode_ns);
    end = put_duration(end, ", compute;dur=", state->times.compute_ns);
    if (answered->job.has_paused) {
        end = put_duration(end, ", upstream;dur=", answered->job.paused_ns);
    }
    *put_duration(end, ", encode;dur=", state->times.encode_ns) = '\0';
    request_add_header(answered, "Server-Timing", state->server_timing);
}

void exchange_end(exchange *ended) {
    free(ended->header_copies);
    regions_let_go(&ended->regions);
    catalogue_release(ended->snapshot);
}
