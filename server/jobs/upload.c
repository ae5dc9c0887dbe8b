// A body on its way in. A large one is promised twice its size, for itself and for its job's work, and keeps
// that promise only while its bytes keep coming.
#include "server/jobs/queues.h"

// An upload is on pace while it is fast enough to end within PACE_MS. A burst of bytes keeps it on pace for
// at most MAX_CREDIT_MS.
#define PACE_MS 30000
#define MAX_CREDIT_MS 1000

static bool is_on_pace(const scheduler *jobs, const struct job *job) {
    return job->ticket.on_pace_until_ms > uv_now(jobs->loop);
}

static size_t likely_size(const scheduler *jobs, const struct job *job, size_t size) {
    return job->declared_size ? job->declared_size : TD_MAX(size, jobs->last_chunked_size);
}

static void credit(const scheduler *jobs, struct job *job, size_t size) {
    uint64_t now_ms = uv_now(jobs->loop);
    size_t bytes_per_ms = likely_size(jobs, job, size) / PACE_MS + 1;
    uint64_t earned_ms = size / bytes_per_ms - job->body_size / bytes_per_ms;
    uint64_t *until_ms = &job->ticket.on_pace_until_ms;
    *until_ms = TD_MIN(TD_MAX(*until_ms, now_ms) + earned_ms, now_ms + MAX_CREDIT_MS);
}

// On failure the upload is paused or refused.
static bool grow_large_body(scheduler *jobs, struct job *job, size_t size) {
    account *share = &job->account;
    size_t step = job_next_capacity(job, size);
    size_t needed = TD_MAX(step, job->declared_size);
    size_t expected = 2 * likely_size(jobs, job, step);
    bool is_admitted = share->promised > 0 && share->used + share->promised >= expected;
    if (!is_admitted && !admission_try(jobs, job, needed, expected)) {
        admission_wait(jobs, job, needed, expected);
        return false;
    }
    credit(jobs, job, size);
    admission_watch(jobs);
    // In one piece the body can take kept pages, which are already faulted in and so twice as fast to fill.
    share->wanted = 0;
    if (job_resize_body(job, is_on_pace(jobs, job) ? needed : step)) {
        return true;
    }
    if (share->wanted > 0) {
        job->context.error.code = TD_OK;
        admission_wait(jobs, job, share->wanted, expected);
    }
    return false;
}

static void revoke_promise(scheduler *jobs, struct job *job) {
    jobs->needs_review |= job->account.promised > 0;
    account_promise(&job->account, 0);
}

// Makes the body able to hold `size` bytes. On failure the upload is paused, or its error is set.
static bool make_room(scheduler *jobs, struct job *job, size_t size) {
    if (size > job->max_body) {
        return td_fail(&job->context, TD_TOO_LARGE, "the body has at least %zu bytes, but max_body is %zu",
                       size, job->max_body);
    }
    job->account.is_small = TD_MAX(size, job->declared_size) <= SMALL_BODY;
    if (job->account.is_small) {
        return size <= job->body_capacity ||
               job_resize_body(job, TD_MIN(job_next_capacity(job, size), SMALL_BODY));
    }
    if (size <= job->body_capacity) {
        credit(jobs, job, size);
    } else if (!grow_large_body(jobs, job, size)) {
        return false;
    }
    if (!is_on_pace(jobs, job)) {
        revoke_promise(jobs, job);
    }
    return true;
}

bool scheduler_upload(scheduler *jobs, struct job *job, const void *data, size_t size) {
    if (make_room(jobs, job, job->body_size + size)) {
        job_append(job, data, size);
    } else if (job->state == JOB_UPLOADING) {
        queues_finish(jobs, job);
    }
    return job->state != JOB_UPLOAD_PAUSED;
}

// The body stays in pages of its own, so shrinking it allocates nothing and cannot fail.
static void shrink_body(struct job *job) {
    size_t capacity = TD_MAX(job_next_capacity(job, job->body_size), OWN_PAGES_FROM);
    if (capacity < job->body_capacity && !job_resize_body(job, capacity)) {
        job->context.error.code = TD_OK;
    }
}

bool uploads_revoke_late(scheduler *jobs) {
    bool any_on_pace = false;
    struct job *job;
    TAILQ_FOREACH(job, &jobs->uploading, link) {
        if (is_on_pace(jobs, job)) {
            any_on_pace = true;
        } else {
            revoke_promise(jobs, job);
            shrink_body(job);
        }
    }
    return any_on_pace;
}
