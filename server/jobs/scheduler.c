#include "server/jobs/queues.h"

#include <stdio.h>
#include <stdlib.h>

#define MAX_BATCH 32

static void lane_init(scheduler *jobs, lane *each, batch *batches) {
    TAILQ_INIT(&each->resuming);
    TAILQ_INIT(&each->waiting);
    for (size_t i = 0; batches && i < jobs->settings->workers; i++) {
        batches[i] =
            (batch){.request.data = &batches[i], .jobs = jobs, .lane = each, .next_free = each->free_batches};
        each->free_batches = &batches[i];
    }
}

bool scheduler_start(scheduler *jobs, uv_loop_t *loop, const settings *config, job_events events) {
    size_t workers = config->workers;
    *jobs = (scheduler){.loop = loop,
                        .settings = config,
                        .events = events,
                        .simd = config->simd == SIMD_AUTO && td_simd_available(),
                        .next_deadline_ns = UINT64_MAX};
    budget_init(&jobs->memory, config->max_memory);
    TAILQ_INIT(&jobs->uploading);
    TAILQ_INIT(&jobs->short_of_memory);
    TAILQ_INIT(&jobs->running);
    TAILQ_INIT(&jobs->paused);
    jobs->batches = calloc(2 * workers, sizeof *jobs->batches);
    lane_init(jobs, &jobs->small, jobs->batches);
    lane_init(jobs, &jobs->large, jobs->batches ? jobs->batches + workers : NULL);
    uv_timer_init(loop, &jobs->deadline_timer);
    uv_timer_init(loop, &jobs->admission_timer);
    jobs->deadline_timer.data = jobs->admission_timer.data = jobs;

    char pool_size[24];
    (void)snprintf(pool_size, sizeof pool_size, "%zu", 2 * workers);
    bool sized = setenv("UV_THREADPOOL_SIZE", pool_size, 1) == 0;
    return team_start(&jobs->crew, workers) && sized && jobs->batches;
}

void scheduler_stop(scheduler *jobs) {
    team_stop(&jobs->crew);
    budget_destroy(&jobs->memory);
    free(jobs->batches);
}

void scheduler_begin(scheduler *jobs, struct job *job) {
    job_init(job, &jobs->memory, &jobs->crew, jobs->simd);
    job->max_body = jobs->settings->max_body;
    job->timeout_ms = jobs->settings->job_timeout_ms;
    job->ticket = (ticket){.number = ++jobs->tickets_issued, .patience_ms = jobs->settings->memory_wait_ms};
    job->state = JOB_DONE;
    queues_move(jobs, job, JOB_UPLOADING);
}

void scheduler_submit(scheduler *jobs, struct job *job) {
    job->queued_at_ns = uv_hrtime();
    deadline_watch(jobs, job);
    queues_move(jobs, job, JOB_QUEUED);
    if (!job->account.is_small) {
        account_promise(&job->account, job->body_size);
        if (job->declared_size == 0) {
            jobs->last_chunked_size = job->body_size;
        }
        queues_announce_long(jobs, job);
    }
}

void scheduler_end(scheduler *jobs, struct job *job) {
    if (job->state == JOB_PAUSED) {
        pause_drop(job);
    }
    queues_move(jobs, job, JOB_DONE);
    job_release(job);
}

static void run_batch(uv_work_t *request) {
    batch *trip = request->data;
    bool occupies_core = trip->lane == &trip->jobs->large;
    if (occupies_core) {
        team_enter(&trip->jobs->crew);
    }
    for (struct job *job = trip->first; job; job = job->next_in_batch) {
        job_run(job);
    }
    if (occupies_core) {
        team_leave(&trip->jobs->crew);
    }
}

static void after_batch(uv_work_t *request, int status);

static void launch(scheduler *jobs, lane *from, struct job *first) {
    batch *trip = from->free_batches;
    from->free_batches = trip->next_free;
    from->busy_batches++;
    trip->first = first;
    uv_queue_work(jobs->loop, &trip->request, run_batch, after_batch);
}

// A job never changes its request, so it can start over. One that has failed for memory before will probably
// want more than it got to ask for.
static void run_again(scheduler *jobs, struct job *job) {
    size_t needed = job->account.wanted;
    size_t expected = job->outgrew_lane ? needed : 2 * needed;
    job->account.is_small = false;
    queues_announce_long(jobs, job);
    if (admission_try(jobs, job, needed, expected)) {
        queues_enqueue(jobs, job);
    } else {
        admission_wait(jobs, job, needed, expected);
    }
}

static void after_job(scheduler *jobs, struct job *job) {
    // A small job is cheap for its client to send again, unless it has paused for something.
    bool may_wait = !job->account.is_small || job->has_paused;
    bool lacked_memory = may_wait && job->context.error.code == TD_OVERLOADED && job->account.wanted > 0;
    if ((job->outgrew_lane || lacked_memory) && job->refusal == NOT_REFUSED) {
        run_again(jobs, job);
        return;
    }
    if (job->wants_pause && job->refusal == NOT_REFUSED) {
        pause_begin(jobs, job);
        return;
    }
    if (job->context.error.code == TD_OK && !job->wants_pause) {
        job->refusal = NOT_REFUSED;
    } else if (job->refusal != NOT_REFUSED) {
        refusal_explain(jobs, job);
    }
    queues_finish(jobs, job);
}

static void after_batch(uv_work_t *request, int status) {
    (void)status;
    batch *trip = request->data;
    scheduler *jobs = trip->jobs;
    trip->next_free = trip->lane->free_batches;
    trip->lane->free_batches = trip;
    trip->lane->busy_batches--;
    for (struct job *job = trip->first, *next; job; job = next) {
        next = job->next_in_batch;
        after_job(jobs, job);
    }
    scheduler_dispatch(jobs);
}

static struct job *next_waiting(const lane *from) {
    return TAILQ_EMPTY(&from->resuming) ? TAILQ_FIRST(&from->waiting) : TAILQ_FIRST(&from->resuming);
}

static void start_waiting(scheduler *jobs, lane *from, size_t batch_size) {
    while (from->free_batches && next_waiting(from)) {
        struct job *first = NULL;
        struct job **end = &first;
        for (size_t count = 0, bytes = 0; count < batch_size && bytes < SMALL_BODY / 4 && next_waiting(from);
             count++) {
            struct job *job = next_waiting(from);
            queues_move(jobs, job, JOB_RUNNING);
            bytes += job->body_size + job->received_bytes;
            *end = job;
            end = &job->next_in_batch;
        }
        *end = NULL;
        launch(jobs, from, first);
    }
}

static struct job *youngest_waiting(scheduler *jobs) {
    struct job *small = TAILQ_LAST(&jobs->small.waiting, job_list);
    struct job *large = TAILQ_LAST(&jobs->large.waiting, job_list);
    return !large || (small && small->queued_at_ns > large->queued_at_ns) ? small : large;
}

void scheduler_dispatch(scheduler *jobs) {
    if (jobs->needs_review) {
        admission_review(jobs);
    }
    start_waiting(jobs, &jobs->small, MAX_BATCH);
    start_waiting(jobs, &jobs->large, 1);
    while (jobs->counts[JOB_QUEUED] > jobs->settings->max_queue) {
        scheduler_cancel(jobs, youngest_waiting(jobs), REFUSED_QUEUE);
    }
}
