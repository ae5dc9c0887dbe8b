// A job that waits for something outside the daemon, and holds no worker meanwhile.
#include "server/jobs/queues.h"

// The wait may be long and the job's further needs are unknown, so others may have what it was promised.
void pause_begin(scheduler *jobs, struct job *job) {
    job->has_paused = true;
    job->paused_at_ns = uv_hrtime();
    account_promise(&job->account, 0);
    jobs->needs_review |= !job->account.is_small;
    queues_move(jobs, job, JOB_PAUSED);
    queues_announce_long(jobs, job);
    if (!job->waiter->begin(job)) {
        queues_enqueue(jobs, job);
    }
}

static void count_pause(struct job *job) {
    job->paused_ns += uv_hrtime() - job->paused_at_ns;
}

void pause_drop(struct job *job) {
    count_pause(job);
    job->waiter->drop(job);
}

// A job that has received much changes lanes now, which spares it from starting over.
void scheduler_resume(scheduler *jobs, struct job *job, size_t received_bytes) {
    count_pause(job);
    job->received_bytes += received_bytes;
    job->account.is_small &= received_bytes <= SMALL_BODY;
    queues_enqueue(jobs, job);
    scheduler_dispatch(jobs);
}
