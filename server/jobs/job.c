#include "server/jobs/job.h"

#include <string.h>
#include <uv.h>

static bool leave_lane(job *work) {
    work->outgrew_lane = true;
    return td_fail(&work->context, TD_OVERLOADED, "the job is too large for the small jobs' lane");
}

// What can never fit is left to the budget, which refuses it without a second run.
static bool stays_in_lane(job *work, size_t size) {
    work->allocated += TD_MIN(size, SMALL_ALLOCATIONS + 1);
    if (work->account.is_small && work->allocated > SMALL_ALLOCATIONS && size <= work->call.max_memory) {
        return leave_lane(work);
    }
    return true;
}

static void *allocate(td_context *context, size_t size) {
    job *work = context->host_data;
    void *memory = scratch_take(&work->scratch, size);
    if (memory || !stays_in_lane(work, size)) {
        return memory;
    }
    return account_allocate(&work->account, size, &context->error);
}

static void release(td_context *context, void *memory, size_t size) {
    job *work = context->host_data;
    if (scratch_holds(&work->scratch, memory)) {
        scratch_release(&work->scratch, memory, size);
    } else {
        account_release(&work->account, memory, size);
    }
}

static void *resize(td_context *context, void *memory, size_t size, size_t new_size) {
    job *work = context->host_data;
    if (scratch_holds(&work->scratch, memory)) {
        void *moved = allocate(context, new_size);
        return moved ? memcpy(moved, memory, TD_MIN(size, new_size)) : NULL;
    }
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
        return leave_lane(work);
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

static void adopt_body(job *work, uint8_t *body, size_t capacity) {
    work->call.body = work->body = body;
    work->body_capacity = capacity;
}

// Pages that are already faulted in take an upload twice as fast, and cost nothing that is not kept anyway.
static bool move_to_spare_pages(job *work) {
    uint8_t *pages = account_take_spare(&work->account, work->declared_size);
    if (pages) {
        memcpy(pages, work->call.body, work->call.body_size);
        release_body(work);
        adopt_body(work, pages, work->declared_size);
    }
    return pages != NULL;
}

static bool grow_body(job *work, size_t needed) {
    work->account.is_small = needed <= SMALL_BODY;
    bool is_first_large_step = needed > SMALL_BODY && work->body_capacity <= 2 * SMALL_BODY;
    if (is_first_large_step && work->declared_size >= needed && move_to_spare_pages(work)) {
        return true;
    }
    // Steps are bounded, so that little is charged ahead of what has arrived.
    size_t step = TD_MIN(work->body_capacity, TD_MIN(work->call.max_memory / 64, (size_t)32 << 20));
    size_t capacity = work->body_capacity + step;
    capacity =
        TD_MAX(needed, TD_MIN(capacity, work->declared_size ? work->declared_size : work->call.max_body));
    uint8_t *body =
        account_resize(&work->account, work->body, work->body_capacity, capacity, &work->context.error);
    if (body) {
        adopt_body(work, body, capacity);
    }
    return body != NULL;
}

bool job_append(job *work, const void *data, size_t size) {
    size_t used = work->call.body_size;
    if (size > work->call.max_body - used) {
        return td_fail(&work->context, TD_TOO_LARGE, "the body has at least %zu bytes, but max_body is %zu",
                       used + size, work->call.max_body);
    }
    if (used + size > work->body_capacity && !grow_body(work, used + size)) {
        return false;
    }
    memcpy(work->body + used, data, size);
    work->call.body_size += size;
    work->account.is_small = work->call.body_size <= SMALL_BODY;
    return true;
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

void job_run(job *work) {
    work->queue_ns = uv_hrtime() - work->queued_at_ns;
    work->context.error.code = TD_OK;
    work->outgrew_lane = false;
    work->account.wanted = 0;
    work->scratch.used = 0;
    work->times = (call_times){0};
    if (!td_keep_going(&work->context) ||
        !call_run(&work->context, &work->call, &work->reply, &work->times)) {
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
    release_body(work);
}
