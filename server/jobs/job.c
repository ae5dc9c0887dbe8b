#include "server/jobs/job.h"

#include <string.h>
#include <uv.h>

// Smaller blocks are bookkeeping, and say nothing of how long a job computes.
#define TURNOVER_BLOCK ((size_t)4 << 10)
#define MAX_BODY_STEP ((size_t)32 << 20)
#define MIN_REPLY_BLOCK ((size_t)32 << 10)
#define MAX_REPLY_BLOCK ((size_t)256 << 10)

static bool leave_lane(struct job *job, size_t more_bytes) {
    job->outgrew_lane = true;
    job->account.wanted = job->account.used + more_bytes;
    return td_fail(&job->context, TD_OVERLOADED, "the job is too large for the small jobs' lane");
}

// An allocation beyond max_memory stays in the lane, so that the budget refuses it without a second run.
static bool stays_in_lane(struct job *job, size_t size) {
    if (!job->account.is_small || size > budget_room(job->account.budget)) {
        return true;
    }
    job->live_bytes += size;
    job->turnover += size >= TURNOVER_BLOCK ? size : 0;
    return (job->live_bytes <= SMALL_LIVE_BYTES && job->turnover <= SMALL_TURNOVER) || leave_lane(job, size);
}

static void *allocate(td_context *context, size_t size) {
    struct job *job = context->host_data;
    return stays_in_lane(job, size) ? account_allocate(&job->account, size, &context->error) : NULL;
}

static void release(td_context *context, void *memory, size_t size) {
    struct job *job = context->host_data;
    job->live_bytes -= TD_MIN(job->live_bytes, size);
    account_release(&job->account, memory, size);
}

static void *resize(td_context *context, void *memory, size_t size, size_t new_size) {
    struct job *job = context->host_data;
    if (!stays_in_lane(job, new_size - TD_MIN(size, new_size))) {
        return NULL;
    }
    return account_resize(&job->account, memory, size, new_size, &context->error);
}

// Pieces count toward the lane too, because a job can compute for long on little memory.
static bool parallel(td_context *context, size_t pieces, td_piece_fn *run, void *argument) {
    struct job *job = context->host_data;
    if (!job->account.is_small) {
        team_run(job->crew, pieces, run, argument);
        return true;
    }
    job->pieces += TD_MIN(pieces, SMALL_PIECES + 1);
    if (job->pieces > SMALL_PIECES) {
        return leave_lane(job, 0);
    }
    run(argument, 0, pieces);
    return true;
}

static bool expect_work(td_context *context, size_t bytes) {
    struct job *job = context->host_data;
    job->turnover += TD_MIN(bytes, SMALL_TURNOVER + 1);
    return !job->account.is_small || job->turnover <= SMALL_TURNOVER || leave_lane(job, 0);
}

void job_init(struct job *job, budget *memory, team *crew, bool simd) {
    static const td_host host = {allocate, resize, release, parallel, expect_work};
    job->context.host = &host;
    job->context.host_data = job;
    job->context.simd = simd;
    job->account = (account){.budget = memory, .is_small = true};
    job->crew = crew;
}

static void release_body(struct job *job) {
    if (job->body) {
        account_release(&job->account, job->body, job->body_capacity);
    }
    job->body = NULL;
    job->body_capacity = 0;
}

size_t job_next_capacity(const struct job *job, size_t size) {
    size_t step = TD_MIN(size, TD_MIN(job->account.budget->limit / 64, MAX_BODY_STEP));
    return TD_MAX(size, TD_MIN(size + step, job->declared_size ? job->declared_size : job->max_body));
}

bool job_resize_body(struct job *job, size_t capacity) {
    uint8_t *body =
        account_resize(&job->account, job->body, job->body_capacity, capacity, &job->context.error);
    if (body) {
        job->body = body;
        job->body_capacity = capacity;
    }
    return body != NULL;
}

void job_append(struct job *job, const void *data, size_t size) {
    memcpy(job->body + job->body_size, data, size);
    job->body_size += size;
}

// Parts that touch are merged, so one may start in another buffer and run on into the body.
static bool reply_borrows_body(const struct job *job) {
    uintptr_t body = (uintptr_t)job->body;
    for (size_t i = 0; i < job->reply.part_count; i++) {
        uintptr_t start = (uintptr_t)job->reply.parts[i].data;
        if (start < body + job->body_capacity && body < start + job->reply.parts[i].size) {
            return true;
        }
    }
    return false;
}

static bool charge_reply_block(struct job *job) {
    if (job->reply.size <= SMALL_REPLY) {
        return true;
    }
    size_t block = TD_MAX(MIN_REPLY_BLOCK, TD_MIN(job->reply.size / 2, MAX_REPLY_BLOCK));
    // Without the block the reply is only sent more slowly.
    td_error *error = job->is_final ? &(td_error){0} : &job->context.error;
    job->reply_block = account_charge(&job->account, block, error) ? block : 0;
    return job->reply_block > 0 || job->is_final;
}

bool job_may_pause(struct job *job) {
    return !job->account.is_small || account_fits_as_large(&job->account) || leave_lane(job, 0);
}

uint64_t job_queue_time(const struct job *job, uint64_t now_ns) {
    return now_ns - job->queued_at_ns - job->paused_ns - job->worked_ns;
}

void job_run(struct job *job) {
    uint64_t start_ns = uv_hrtime();
    job->queue_ns = job_queue_time(job, start_ns);
    job->context.error.code = TD_OK;
    job->outgrew_lane = job->wants_pause = false;
    job->account.wanted = 0;
    if (!td_keep_going(&job->context) || !job->run(job) || !charge_reply_block(job)) {
        td_error_set(&job->context.error, TD_INTERNAL, "the job failed without saying why");
        td_scope_discard(&job->context, 0);
        job->reply = (reply){0};
        job->worked_ns = 0;
    } else if (job->wants_pause) {
        job->worked_ns += uv_hrtime() - start_ns;
        // These bound the time of one trip to a worker.
        job->turnover = job->pieces = 0;
    } else if (!job->account.is_small && !reply_borrows_body(job)) {
        release_body(job);
    }
}

void job_release(struct job *job) {
    td_scope_discard(&job->context, 0);
    job->reply = (reply){0};
    if (job->reply_block > 0) {
        account_refund(&job->account, job->reply_block);
        job->reply_block = 0;
    }
    release_body(job);
    if (job->waiter) {
        job->waiter->release(job);
    }
}
