// Admission and the queues, on the loop thread. Only work that can start is handed to libuv's pool.
#ifndef SERVER_JOBS_SCHEDULER_H
#define SERVER_JOBS_SCHEDULER_H

#include "server/jobs/job.h"
#include "server/settings/settings.h"

#include <uv.h>

typedef TAILQ_HEAD(job_list, job) job_list;
typedef struct scheduler scheduler;

// One trip to the pool. Small jobs travel together, which saves a wake-up for each.
typedef struct batch {
    uv_work_t request;
    scheduler *jobs;
    struct lane *lane;
    struct job *first;
    struct batch *next_free;
} batch;

// Each lane may occupy `workers` threads, so small jobs never wait for large ones.
typedef struct lane {
    job_list resuming;
    job_list waiting;
    batch *free_batches;
    size_t busy_batches;
} lane;

typedef struct {
    // The job has left the scheduler, with a reply or an error. Not called for one that fails as it uploads.
    void (*done)(struct job *job);
    // The job will take long enough for its client to be worth watching.
    void (*is_large)(struct job *job);
    // A paused upload may go on, or has been refused.
    void (*resumed)(struct job *job);
} job_events;

struct scheduler {
    uv_loop_t *loop;
    const settings *settings;
    job_events events;
    budget memory;
    team crew;
    bool simd;

    job_list uploading;
    // In the order of arrival.
    job_list short_of_memory;
    lane small;
    lane large;
    job_list running;
    job_list paused;
    batch *batches;
    size_t counts[JOB_DONE];

    uint64_t tickets_issued;
    // The size of the last large upload without a Content-Length, as a guess at the next one's.
    size_t last_chunked_size;
    // Memory has been freed, or a job has begun to wait for some, since admission last looked.
    bool needs_review;
    uv_timer_t admission_timer;

    uv_timer_t deadline_timer;
    // When the timer fires, or UINT64_MAX.
    uint64_t next_deadline_ns;
};

// Call before anything else uses libuv's pool. Call scheduler_stop whether or not it succeeds.
TD_CHECKED bool scheduler_start(scheduler *jobs, uv_loop_t *loop, const settings *config, job_events events);

// No job may be left.
void scheduler_stop(scheduler *jobs);

// A job goes: begin, upload any number of times, submit, and after `done`, end. It may end at any point at
// which it is not running. A refused upload makes it JOB_DONE at once, with its error set.
void scheduler_begin(scheduler *jobs, struct job *job);
void scheduler_submit(scheduler *jobs, struct job *job);
void scheduler_end(scheduler *jobs, struct job *job);

// False where the upload is paused for memory. Offer the same bytes again after the event `resumed`.
TD_CHECKED bool scheduler_upload(scheduler *jobs, struct job *job, const void *data, size_t size);

// Ends a paused job's wait, which has put this many bytes on its account.
void scheduler_resume(scheduler *jobs, struct job *job, size_t received_bytes);

// Starts what can start, and refuses what is beyond max_queue. Call it after a round of submissions.
void scheduler_dispatch(scheduler *jobs);

// Stops a job in any state. A running one stops within about a megabyte of work.
void scheduler_cancel(scheduler *jobs, struct job *job, refusal reason);
void scheduler_cancel_all(scheduler *jobs, refusal reason);

#endif
