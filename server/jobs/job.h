// A function to run on a worker, with its memory, from the first byte of its body to the last of its reply.
//
// The loop thread owns a job. While it is JOB_RUNNING, a worker has all of it but `state`, `link`, `refusal`,
// the deadline and the context's cancel flag.
#ifndef SERVER_JOBS_JOB_H
#define SERVER_JOBS_JOB_H

#include "server/formats/reply.h"
#include "server/jobs/budget.h"
#include "server/jobs/refusal.h"
#include "server/jobs/team.h"

// A job is small while its body and the memory that it holds at one time stay within the first two. The other
// two bound its time: the sum of the blocks that it allocates, and its pieces of split work.
#define SMALL_BODY ((size_t)64 << 10)
#define SMALL_LIVE_BYTES ((size_t)1 << 20)
#define SMALL_TURNOVER ((size_t)8 << 20)
#define SMALL_PIECES 8

// A reply above this size may be sent a block at a time, so that it cannot hold up the loop.
#define SMALL_REPLY ((size_t)64 << 10)

typedef enum {
    JOB_UPLOADING,
    // These two wait for memory: with part of the body unread, and with all of it read.
    JOB_UPLOAD_PAUSED,
    JOB_SHORT_OF_MEMORY,
    // This one waits for a worker.
    JOB_QUEUED,
    JOB_RUNNING,
    // This one waits for its `waiter`.
    JOB_PAUSED,
    // This one has paused before and waits for a worker, ahead of the queued ones and regardless of
    // max_queue.
    JOB_RESUMING,
    JOB_DONE,
} job_state;

struct job;

// Reads the body, and fills in the reply or sets the error. It must not change the body, as it may run again.
typedef bool job_fn(struct job *job);

// What a job pauses for. All three are called on the loop thread.
typedef struct {
    // Starts the wait, which scheduler_resume ends. With false the job goes on at once.
    bool (*begin)(struct job *job);
    // Ends the wait of a job that is cancelled.
    void (*drop)(struct job *job);
    // Frees what the waits have left on the job's account. It may be called again.
    void (*release)(struct job *job);
} job_waiter;

// What admission knows of a job. Times are the loop's.
typedef struct {
    // The job's place in the order of arrival.
    uint64_t number;
    // What the account must be able to hold for the job to go on, and what it will probably come to.
    size_t needed;
    size_t expected;
    // How much longer it may wait, and while it waits, when that is over.
    uint64_t patience_ms;
    uint64_t gives_up_ms;
    // Until then the upload keeps the memory that it was promised.
    uint64_t on_pace_until_ms;
} ticket;

struct job {
    job_state state;
    // In the scheduler's list for its state.
    TAILQ_ENTRY(job) link;
    // In a batch of running jobs.
    struct job *next_in_batch;
    job_fn *run;
    void *owner;

    uint8_t *body;
    size_t body_size;
    size_t max_body;
    size_t body_capacity;
    // The Content-Length, or 0 where there is none.
    size_t declared_size;

    td_context context;
    account account;
    ticket ticket;
    team *crew;
    size_t live_bytes;
    size_t turnover;
    size_t pieces;
    // It began as a small job and must run again as a large one.
    bool outgrew_lane;
    // `run` may have changed the job's own inputs, so its success stands and it never starts over.
    bool is_final;
    // Its owner has had the event `is_large`.
    bool is_known_long;

    // To pause, `run` sets these two and succeeds. It is called again after the wait, with its memory intact.
    const job_waiter *waiter;
    bool wants_pause;
    bool has_paused;
    // What the waits have brought. Like the body, it stays when the job starts over.
    size_t received_bytes;
    uint64_t paused_at_ns;
    uint64_t paused_ns;
    // The time on workers from the job's latest start to its latest pause.
    uint64_t worked_ns;

    uint64_t timeout_ms;
    uint64_t queued_at_ns;
    uint64_t queue_ns;
    refusal refusal;

    // The outcome is this, or the context's error.
    reply reply;
    // The size of the block through which a large reply is sent. It is charged. Else 0.
    size_t reply_block;
};

// `job` starts zeroed. The caller sets `run` and `max_body`.
void job_init(struct job *job, budget *memory, team *crew, bool simd);

// The capacity to give a body that must hold `size` bytes. It grows in steps, so that little memory is
// charged before its bytes arrive.
size_t job_next_capacity(const struct job *job, size_t size);

// On failure the error is set and nothing has changed.
TD_CHECKED bool job_resize_body(struct job *job, size_t capacity);

// The body must have the capacity.
void job_append(struct job *job, const void *data, size_t size);

// On a worker. A failed job holds nothing but its body and what it has received afterwards, and can be run
// again.
void job_run(struct job *job);

// Ask before pausing. Memory that is held for long must not be the small jobs' slice, so a small job that is
// in it fails here, and starts over as a large one.
TD_CHECKED bool job_may_pause(struct job *job);

// The time since its submission that the job has spent neither paused nor on work that it keeps.
uint64_t job_queue_time(const struct job *job, uint64_t now_ns);

// Frees the body and the reply. It may be called again.
void job_release(struct job *job);

#endif
