// Every way in which a job is stopped from outside: deadlines, the drain, disconnects and a lack of room.
#include "server/jobs/queues.h"

#include <inttypes.h>

#define NS_PER_MS 1000000U

static td_code code_of(refusal reason) {
    if (reason == REFUSED_DEADLINE) {
        return TD_DEADLINE_EXCEEDED;
    }
    return reason == REFUSED_SHUTTING_DOWN ? TD_SHUTTING_DOWN : TD_OVERLOADED;
}

void refusal_explain(const scheduler *jobs, struct job *job) {
    const settings *config = jobs->settings;
    td_error *error = &job->context.error;
    td_code code = code_of(job->refusal);
    error->code = TD_OK;
    switch (job->refusal) {
    case REFUSED_DEADLINE:
        td_error_set(error, code, "the job was stopped at its deadline of %" PRIu64 " ms (%s)",
                     job->timeout_ms,
                     job->timeout_ms == config->job_timeout_ms ? "the server's job_timeout" : "timeout_ms");
        break;
    case REFUSED_SHUTTING_DOWN:
        td_error_set(error, code, "the server is shutting down and its drain_timeout has passed; try again");
        break;
    case REFUSED_QUEUE:
        td_error_set(error, code, "the queue is full (max_queue is %" PRIu64 "); try again",
                     config->max_queue);
        break;
    case REFUSED_MEMORY:
        td_error_set(error, code,
                     "other jobs hold the memory for this one's %zu bytes (max_memory is %zu); try again",
                     job->ticket.needed, jobs->memory.limit);
        break;
    default:
        td_error_set(error, code, "the job was stopped because the client closed its side of the connection");
    }
}

void scheduler_cancel(scheduler *jobs, struct job *job, refusal reason) {
    if (job->state == JOB_DONE || job->refusal != NOT_REFUSED) {
        return;
    }
    job->refusal = reason;
    if (job->state == JOB_RUNNING) {
        job->context.cancel = (int)code_of(reason);
    } else {
        refusal_explain(jobs, job);
        queues_finish(jobs, job);
    }
}

static void cancel_one(scheduler *jobs, struct job *job, void *reason) {
    scheduler_cancel(jobs, job, *(const refusal *)reason);
}

void scheduler_cancel_all(scheduler *jobs, refusal reason) {
    queues_for_each(jobs, cancel_one, &reason);
}

static uint64_t deadline_of(const struct job *job) {
    return job->queued_at_ns + TD_MIN(job->timeout_ms, UINT64_MAX / 2 / NS_PER_MS) * NS_PER_MS;
}

static void check_deadline(scheduler *jobs, struct job *job, void *now) {
    if (job->state == JOB_UPLOADING || job->state == JOB_UPLOAD_PAUSED) {
        return;
    }
    if (deadline_of(job) <= *(const uint64_t *)now) {
        scheduler_cancel(jobs, job, REFUSED_DEADLINE);
    } else {
        deadline_watch(jobs, job);
    }
}

static void on_deadline(uv_timer_t *timer) {
    scheduler *jobs = timer->data;
    uint64_t now = uv_hrtime();
    jobs->next_deadline_ns = UINT64_MAX;
    queues_for_each(jobs, check_deadline, &now);
}

void deadline_watch(scheduler *jobs, const struct job *job) {
    uint64_t deadline = deadline_of(job);
    if (deadline < jobs->next_deadline_ns) {
        uint64_t now = uv_hrtime();
        jobs->next_deadline_ns = deadline;
        uv_timer_start(&jobs->deadline_timer, on_deadline, (deadline - TD_MIN(now, deadline)) / NS_PER_MS + 1,
                       0);
    }
}
