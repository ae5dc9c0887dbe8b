#include "server/jobs/queues.h"

static job_list *list_of(scheduler *jobs, const struct job *job) {
    switch (job->state) {
    case JOB_UPLOADING:
        return &jobs->uploading;
    case JOB_QUEUED:
        return job->account.is_small ? &jobs->small.waiting : &jobs->large.waiting;
    case JOB_RESUMING:
        return job->account.is_small ? &jobs->small.resuming : &jobs->large.resuming;
    case JOB_PAUSED:
        return &jobs->paused;
    case JOB_RUNNING:
        return &jobs->running;
    default:
        return &jobs->short_of_memory;
    }
}

static void insert(scheduler *jobs, struct job *job) {
    job_list *list = list_of(jobs, job);
    struct job *before = TAILQ_LAST(list, job_list);
    while (list == &jobs->short_of_memory && before && before->ticket.number > job->ticket.number) {
        before = TAILQ_PREV(before, job_list, link);
    }
    if (before) {
        TAILQ_INSERT_AFTER(list, before, job, link);
    } else {
        TAILQ_INSERT_HEAD(list, job, link);
    }
}

void queues_move(scheduler *jobs, struct job *job, job_state state) {
    bool was_paused = job->state == JOB_PAUSED;
    if (job->state != JOB_DONE) {
        TAILQ_REMOVE(list_of(jobs, job), job, link);
        jobs->counts[job->state]--;
    }
    job->state = state;
    if (state != JOB_DONE) {
        insert(jobs, job);
        jobs->counts[state]++;
    } else {
        account_promise(&job->account, 0);
        jobs->needs_review |= !job->account.is_small || job->has_paused;
    }
    if (was_paused || state == JOB_PAUSED) {
        pause_note_change(jobs, job);
    }
}

void queues_enqueue(scheduler *jobs, struct job *job) {
    queues_move(jobs, job, job->has_paused ? JOB_RESUMING : JOB_QUEUED);
}

void queues_announce_long(scheduler *jobs, struct job *job) {
    if (!job->is_known_long) {
        job->is_known_long = true;
        jobs->events.is_large(job);
    }
}

void queues_for_each(scheduler *jobs, void (*visit)(scheduler *, struct job *, void *), void *argument) {
    job_list *lists[] = {&jobs->uploading,     &jobs->short_of_memory, &jobs->small.waiting,
                         &jobs->large.waiting, &jobs->small.resuming,  &jobs->large.resuming,
                         &jobs->paused,        &jobs->running};
    for (size_t i = 0; i < TD_COUNT(lists); i++) {
        for (struct job *job = TAILQ_FIRST(lists[i]), *next; job; job = next) {
            next = TAILQ_NEXT(job, link);
            visit(jobs, job, argument);
        }
    }
}

void queues_finish(scheduler *jobs, struct job *job) {
    job_state was = job->state;
    if (was == JOB_PAUSED) {
        pause_drop(job);
    } else if (was == JOB_QUEUED || was == JOB_RESUMING || was == JOB_SHORT_OF_MEMORY) {
        job->queue_ns = job_queue_time(job, uv_hrtime());
    }
    queues_move(jobs, job, JOB_DONE);
    if (job->context.error.code != TD_OK) {
        job_release(job);
    }
    if (was == JOB_UPLOAD_PAUSED) {
        jobs->events.resumed(job);
    } else if (was != JOB_UPLOADING) {
        jobs->events.done(job);
    }
}
