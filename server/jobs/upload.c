// A body on its way in. A large one is promised twice its size, for itself and for its job's work, and keeps
// that promise only while its bytes keep coming.
#include "server/jobs/queues.h"

// Bytes buy time at the pace that brings the whole body within this, up to MAX_CREDIT_MS ahead.
#define PACE_MS 30000
#define MAX_CREDIT_MS 1000

static bool is_on_pace(const scheduler *jobs, const job *work) {
    return work->ticket.on_pace_until_ms > uv_now(jobs->loop);
}

static size_t likely_size(const scheduler *jobs, const job *work, size_t size) {
    return work->declared_size ? work->declared_size : TD_MAX(size, jobs->last_chunked_size);
}

static void credit(const scheduler *jobs, job *work, size_t size) {
    uint64_t now_ms = uv_now(jobs->loop);
    size_t bytes_per_ms = likely_size(jobs, work, size) / PACE_MS + 1;
    uint64_t earned_ms = size / bytes_per_ms - work->call.body_size / bytes_per_ms;
    uint64_t *until_ms = &work->ticket.on_pace_until_ms;
    *until_ms = TD_MIN(TD_MAX(*until_ms, now_ms) + earned_ms, now_ms + MAX_CREDIT_MS);
}

// On failure the upload is paused or refused.
static bool grow_large_body(scheduler *jobs, job *work, size_t size) {
    account *share = &work->account;
    size_t step = job_next_capacity(work, size);
    size_t needed = TD_MAX(step, work->declared_size);
    size_t expected = 2 * likely_size(jobs, work, step);
    bool is_admitted = share->promised > 0 && share->used + share->promised >= expected;
    if (!is_admitted && !admission_try(jobs, work, needed, expected)) {
        admission_wait(jobs, work, needed, expected);
        return false;
    }
    credit(jobs, work, size);
    admission_watch(jobs);
    // In one piece the body can take kept pages, which are already faulted in and so twice as fast to fill.
    share->wanted = 0;
    if (job_resize_body(work, is_on_pace(jobs, work) ? needed : step)) {
        return true;
    }
    if (share->wanted > 0) {
        work->context.error.code = TD_OK;
        admission_wait(jobs, work, share->wanted, expected);
    }
    return false;
}

static void revoke_promise(scheduler *jobs, job *work) {
    jobs->needs_review |= work->account.promised > 0;
    account_promise(&work->account, 0);
}

// Makes the body able to hold `size` bytes. On failure the upload is paused, or its error is set.
static bool make_room(scheduler *jobs, job *work, size_t size) {
    if (size > work->call.max_body) {
        return td_fail(&work->context, TD_TOO_LARGE, "the body has at least %zu bytes, but max_body is %zu",
                       size, work->call.max_body);
    }
    work->account.is_small = TD_MAX(size, work->declared_size) <= SMALL_BODY;
    if (work->account.is_small) {
        return size <= work->body_capacity ||
               job_resize_body(work, TD_MIN(job_next_capacity(work, size), SMALL_BODY));
    }
    if (size <= work->body_capacity) {
        credit(jobs, work, size);
    } else if (!grow_large_body(jobs, work, size)) {
        return false;
    }
    if (!is_on_pace(jobs, work)) {
        revoke_promise(jobs, work);
    }
    return true;
}

bool scheduler_upload(scheduler *jobs, job *work, const void *data, size_t size) {
    if (make_room(jobs, work, work->call.body_size + size)) {
        job_append(work, data, size);
    } else if (work->state == JOB_UPLOADING) {
        queues_finish(jobs, work);
    }
    return work->state != JOB_UPLOAD_PAUSED;
}

// The body stays in pages of its own, so shrinking it allocates nothing and cannot fail.
static void shrink_body(job *work) {
    size_t capacity = TD_MAX(job_next_capacity(work, work->call.body_size), OWN_PAGES_FROM);
    if (capacity < work->body_capacity && !job_resize_body(work, capacity)) {
        work->context.error.code = TD_OK;
    }
}

bool uploads_revoke_late(scheduler *jobs) {
    bool any_on_pace = false;
    job *work;
    TAILQ_FOREACH(work, &jobs->uploading, link) {
        if (is_on_pace(jobs, work)) {
            any_on_pace = true;
        } else {
            revoke_promise(jobs, work);
            shrink_body(work);
        }
    }
    return any_on_pace;
}
