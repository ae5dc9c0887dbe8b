#include "server/jobs/job.h"

#include <string.h>
#include <uv.h>

#define MAX_BODY_STEP ((size_t)32 << 20)
#define MIN_REPLY_BLOCK ((size_t)32 << 10)
#define MAX_REPLY_BLOCK ((size_t)256 << 10)

static bool leave_lane(job *work, size_t more_bytes) {
    work->outgrew_lane = true;
    work->account.wanted = work->account.used + more_bytes;
    return td_fail(&work->context, TD_OVERLOADED, "the job is too large for the small jobs' lane");
}

// What can never fit is left to the budget, which refuses it without a second run.
static bool stays_in_lane(job *work, size_t size) {
    work->allocated += TD_MIN(size, SMALL_ALLOCATIONS + 1);
    if (work->account.is_small && work->allocated > SMALL_ALLOCATIONS && size <= work->call.max_memory) {
        return leave_lane(work, size);
    }
    return true;
}

static void *allocate(td_context *context, size_t size) {
    job *work = context->host_data;
    return stays_in_lane(work, size) ? account_allocate(&work->account, size, &context->error) : NULL;
}

static void release(td_context *context, void *memory, size_t size) {
    job *work = context->host_data;
    account_release(&work->account, memory, size);
}

static void *resize(td_context *context, void *memory, size_t size, size_t new_size) {
    job *work = context->host_data;
    if (!stays_in_lane(work, new_size - TD_MIN(size, new_size))) {
        return NULL;
    }
    return account_resize(&work->account, memory, size, new_size, &context->error);
}

// Work can far exceed memory, as in a product of matrices.
static bool parallel(td_context *context, size_t pieces, td_piece_fn *run, void *argument) {
    job *work = context->host_data;
    if (!work->account.is_small) {
        team_run(work->crew, pieces, run, argument);
        return true;
    }
    work->pieces += TD_MIN(pieces, SMALL_PIECES + 1);
    if (work->pieces > SMALL_PIECES) {
        return leave_lane(work, 0);
    }
    run(argument, 0, pieces);
    return true;
}

void job_init(job *work, budget *memory, team *crew, bool simd) {
    static const td_host host = {allocate, resize, release, parallel};
    work->context.host = &host;
    work->context.host_data = work;
    work->context.simd = simd;
    work->account = (account){.budget = memory, .is_small = true};
    work->crew = crew;
    work->call.body = (const uint8_t *)"";
}

static void release_body(job *work) {
    if (work->body) {
        account_release(&work->account, work->body, work->body_capacity);
    }
    work->body = NULL;
    work->body_capacity = 0;
}

size_t job_next_capacity(const job *work, size_t size) {
    size_t step = TD_MIN(size, TD_MIN(work->call.max_memory / 64, MAX_BODY_STEP));
    return TD_MAX(size, TD_MIN(size + step, work->declared_size ? work->declared_size : work->call.max_body));
}

bool job_resize_body(job *work, size_t capacity) {
    uint8_t *body =
        account_resize(&work->account, work->body, work->body_capacity, capacity, &work->context.error);
    if (body) {
        work->call.body = work->body = body;
        work->body_capacity = capacity;
    }
    return body != NULL;
}

void job_append(job *work, const void *data, size_t size) {
    memcpy(work->body + work->call.body_size, data, size);
    work->call.body_size += size;
}

// Parts that touch are merged, so one may start in another buffer and run on into the body.
static bool reply_borrows_body(const job *work) {
    uintptr_t body = (uintptr_t)work->body;
    for (size_t i = 0; i < work->reply.part_count; i++) {
        uintptr_t start = (uintptr_t)work->reply.parts[i].data;
        if (start < body + work->body_capacity && body < start + work->reply.parts[i].size) {
            return true;
        }
    }
    return false;
}

static bool charge_reply_block(job *work) {
    if (work->reply.size <= SMALL_REPLY) {
        return true;
    }
    size_t block = TD_MAX(MIN_REPLY_BLOCK, TD_MIN(work->reply.size / 2, MAX_REPLY_BLOCK));
    work->reply_block = account_charge(&work->account, block, &work->context.error) ? block : 0;
    return work->reply_block > 0;
}

void job_run(job *work) {
    work->queue_ns = uv_hrtime() - work->queued_at_ns;
    work->context.error.code = TD_OK;
    work->outgrew_lane = false;
    work->account.wanted = 0;
    work->times = (call_times){0};
    if (!td_keep_going(&work->context) ||
        !call_run(&work->context, &work->call, &work->reply, &work->times) || !charge_reply_block(work)) {
        td_error_set(&work->context.error, TD_INTERNAL, "the job failed without saying why");
        td_scope_discard(&work->context, 0);
        work->reply = (reply){0};
    } else if (!work->account.is_small && !reply_borrows_body(work)) {
        release_body(work);
    }
}

void job_release(job *work) {
    td_scope_discard(&work->context, 0);
    work->reply = (reply){0};
    if (work->reply_block > 0) {
        account_refund(&work->account, work->reply_block);
        work->reply_block = 0;
    }
    release_body(work);
}
