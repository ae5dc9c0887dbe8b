// A job that waits for something outside the daemon, and holds no worker meanwhile.
#include "server/jobs/queues.h"

// The size of a reply is not known ahead, so this much is kept free for each, up to a quarter of the budget.
#define HEADROOM_PER_JOB ((size_t)4 << 20)

void pause_note_change(scheduler *jobs, struct job *job) {
    job->account.is_paused = job->state == JOB_PAUSED;
    jobs->memory.headroom =
        TD_MIN(jobs->counts[JOB_PAUSED] * HEADROOM_PER_JOB, budget_room(&jobs->memory) / 4);
    jobs->needs_review = true;
}

// The wait may be long and the job's further needs are unknown, so others may have what it was promised.
void pause_begin(scheduler *jobs, struct job *job) {
    job->has_paused = true;
    job->paused_at_ns = uv_hrtime();
    account_promise(&job->account, 0);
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
