// One call with its memory, from the first byte of its body to the last of its reply.
//
// The loop thread owns a job. While it is JOB_RUNNING, a worker has all of it but `state`, `link`, `refusal`,
// the deadline and the context's cancel flag.
#ifndef SERVER_JOBS_JOB_H
#define SERVER_JOBS_JOB_H

#include "server/formats/call.h"
#include "server/jobs/budget.h"
#include "server/jobs/scratch.h"
#include "server/jobs/team.h"
#include "server/refusal.h"

// A job is small while its body, the sum of its allocations and its pieces of split work stay within these.
#define SMALL_BODY ((size_t)64 << 10)
#define SMALL_ALLOCATIONS ((size_t)1 << 20)
#define SMALL_PIECES 8

typedef enum { JOB_UPLOADING, JOB_QUEUED, JOB_RUNNING, JOB_DONE } job_state;

typedef struct job {
    job_state state;
    // In the scheduler's list for its state.
    TAILQ_ENTRY(job) link;
    // In a batch of running jobs.
    struct job *next_in_batch;
    void *owner;

    call_request call;
    uint8_t *body;
    size_t body_capacity;
    // The Content-Length, or 0 where there is none.
    size_t declared_size;

    td_context context;
    account account;
    // The owner may lend it. It is not charged.
    scratch scratch;
    team *crew;
    size_t allocated;
    size_t pieces;
    // It began as a small job and must run again as a large one.
    bool outgrew_lane;
    bool was_retried;

    uint64_t timeout_ms;
    uint64_t queued_at_ns;
    uint64_t queue_ns;
    refusal refusal;

    // The outcome is this, or the context's error.
    reply reply;
    call_times times;
} job;

// `work` starts zeroed. The caller fills in `call`, apart from the body.
void job_init(job *work, budget *memory, team *crew, bool simd);

// Charges the body as it grows. On failure the error is set and nothing has changed.
TD_CHECKED bool job_append(job *work, const void *data, size_t size);

// On a worker. A failed job holds nothing but its body afterwards, and can be run again.
void job_run(job *work);

// Frees the body and the reply. It may be called again.
void job_release(job *work);

#endif
