#include "server/jobs/queues.h"

static job_list *list_of(scheduler *jobs, const job *work) {
    if (work->state == JOB_QUEUED) {
        return work->account.is_small ? &jobs->small.waiting : &jobs->large.waiting;
    }
    return work->state == JOB_UPLOADING ? &jobs->uploading : &jobs->running;
}

void queues_move(scheduler *jobs, job *work, job_state state) {
    if (work->state != JOB_DONE) {
        TAILQ_REMOVE(list_of(jobs, work), work, link);
    }
    jobs->waiting_count += (size_t)(state == JOB_QUEUED) - (work->state == JOB_QUEUED);
    jobs->running_count += (size_t)(state == JOB_RUNNING) - (work->state == JOB_RUNNING);
    work->state = state;
    if (state != JOB_DONE) {
        TAILQ_INSERT_TAIL(list_of(jobs, work), work, link);
    }
}

void queues_for_each(scheduler *jobs, void (*visit)(scheduler *, job *, void *), void *argument) {
    job_list *lists[] = {&jobs->uploading, &jobs->small.waiting, &jobs->large.waiting, &jobs->running};
    for (size_t i = 0; i < TD_COUNT(lists); i++) {
        for (job *work = TAILQ_FIRST(lists[i]), *next; work; work = next) {
            next = TAILQ_NEXT(work, link);
            visit(jobs, work, argument);
        }
    }
}

void queues_finish(scheduler *jobs, job *work) {
    bool was_submitted = work->state != JOB_UPLOADING;
    if (work->state == JOB_QUEUED) {
        work->queue_ns = uv_hrtime() - work->queued_at_ns;
    }
    queues_move(jobs, work, JOB_DONE);
    if (work->context.error.code != TD_OK) {
        job_release(work);
    }
    if (was_submitted) {
        jobs->events.done(work);
    }
}
