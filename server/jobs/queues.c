#include "server/jobs/queues.h"

static job_list *list_of(scheduler *jobs, const job *work) {
    switch (work->state) {
    case JOB_UPLOADING:
        return &jobs->uploading;
    case JOB_QUEUED:
        return work->account.is_small ? &jobs->small.waiting : &jobs->large.waiting;
    case JOB_RUNNING:
        return &jobs->running;
    default:
        return &jobs->short_of_memory;
    }
}

static void insert(scheduler *jobs, job *work) {
    job_list *list = list_of(jobs, work);
    job *before = TAILQ_LAST(list, job_list);
    while (list == &jobs->short_of_memory && before && before->ticket.number > work->ticket.number) {
        before = TAILQ_PREV(before, job_list, link);
    }
    if (before) {
        TAILQ_INSERT_AFTER(list, before, work, link);
    } else {
        TAILQ_INSERT_HEAD(list, work, link);
    }
}

void queues_move(scheduler *jobs, job *work, job_state state) {
    if (work->state != JOB_DONE) {
        TAILQ_REMOVE(list_of(jobs, work), work, link);
        jobs->counts[work->state]--;
    }
    work->state = state;
    if (state != JOB_DONE) {
        insert(jobs, work);
        jobs->counts[state]++;
    } else {
        account_promise(&work->account, 0);
        jobs->needs_review |= !work->account.is_small;
    }
}

void queues_for_each(scheduler *jobs, void (*visit)(scheduler *, job *, void *), void *argument) {
    job_list *lists[] = {&jobs->uploading, &jobs->short_of_memory, &jobs->small.waiting, &jobs->large.waiting,
                         &jobs->running};
    for (size_t i = 0; i < TD_COUNT(lists); i++) {
        for (job *work = TAILQ_FIRST(lists[i]), *next; work; work = next) {
            next = TAILQ_NEXT(work, link);
            visit(jobs, work, argument);
        }
    }
}

void queues_finish(scheduler *jobs, job *work) {
    job_state was = work->state;
    if (was == JOB_QUEUED || was == JOB_SHORT_OF_MEMORY) {
        work->queue_ns = uv_hrtime() - work->queued_at_ns;
    }
    queues_move(jobs, work, JOB_DONE);
    if (work->context.error.code != TD_OK) {
        job_release(work);
    }
    if (was == JOB_UPLOAD_PAUSED) {
        jobs->events.resumed(work);
    } else if (was != JOB_UPLOADING) {
        jobs->events.done(work);
    }
}
