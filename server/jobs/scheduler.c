#include "server/jobs/queues.h"

#include <stdio.h>
#include <stdlib.h>

#define MAX_BATCH 32

static void lane_init(scheduler *jobs, lane *each, batch *batches) {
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
    TAILQ_INIT(&jobs->running);
    jobs->batches = calloc(2 * workers, sizeof *jobs->batches);
    lane_init(jobs, &jobs->small, jobs->batches);
    lane_init(jobs, &jobs->large, jobs->batches ? jobs->batches + workers : NULL);
    uv_timer_init(loop, &jobs->deadline_timer);
    jobs->deadline_timer.data = jobs;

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

void scheduler_begin(scheduler *jobs, job *work) {
    job_init(work, &jobs->memory, &jobs->crew, jobs->simd);
    work->call.max_body = jobs->settings->max_body;
    work->call.max_memory = jobs->memory.limit;
    work->timeout_ms = jobs->settings->job_timeout_ms;
    work->state = JOB_DONE;
    queues_move(jobs, work, JOB_UPLOADING);
}

void scheduler_upload(scheduler *jobs, job *work, const void *data, size_t size) {
    size_t needed = work->call.body_size + size;
    if (jobs->favoured && needed > SMALL_BODY && needed > work->body_capacity) {
        scheduler_cancel(jobs, work, REFUSED_MEMORY);
        return;
    }
    while (!job_append(work, data, size)) {
        // The oldest upload wins, so that uploads which cannot all fit do not all fail.
        if (work->context.error.code != TD_OVERLOADED || !shed_for(jobs, work)) {
            queues_finish(jobs, work);
            return;
        }
        work->context.error.code = TD_OK;
    }
}

static void enqueue(scheduler *jobs, job *work) {
    queues_move(jobs, work, JOB_QUEUED);
    if (!work->account.is_small) {
        jobs->events.is_large(work);
    }
}

void scheduler_submit(scheduler *jobs, job *work) {
    work->queued_at_ns = uv_hrtime();
    deadline_watch(jobs, work);
    enqueue(jobs, work);
}

void scheduler_end(scheduler *jobs, job *work) {
    queues_move(jobs, work, JOB_DONE);
    job_release(work);
}

static void run_batch(uv_work_t *request) {
    batch *trip = request->data;
    bool occupies_core = trip->lane == &trip->jobs->large;
    if (occupies_core) {
        team_enter(&trip->jobs->crew);
    }
    for (job *work = trip->first; work; work = work->next_in_batch) {
        job_run(work);
    }
    if (occupies_core) {
        team_leave(&trip->jobs->crew);
    }
}

// Some job always finishes: once one fails for memory, no other large job starts, and if all that were
// running fail too, the last of them runs again with the memory of those that wait.
static bool deserves_retry(scheduler *jobs, job *work) {
    bool lacked_memory = work->context.error.code == TD_OVERLOADED && work->refusal == NOT_REFUSED;
    bool is_last = jobs->large.busy_batches == 0;
    jobs->favoured = NULL;
    jobs->is_starved = lacked_memory && !is_last;
    if (!lacked_memory || !is_last) {
        return false;
    }
    bool has_room = work->account.wanted - work->account.used <= budget_free_bytes(&jobs->memory);
    bool retries = shed_for(jobs, work) || (has_room && !work->was_retried);
    work->was_retried = true;
    jobs->favoured = retries ? work : NULL;
    return retries;
}

static void after_batch(uv_work_t *request, int status);

static void launch(scheduler *jobs, lane *from, job *first) {
    batch *trip = from->free_batches;
    from->free_batches = trip->next_free;
    from->busy_batches++;
    trip->first = first;
    uv_queue_work(jobs->loop, &trip->request, run_batch, after_batch);
}

static void after_job(scheduler *jobs, job *work) {
    if (!work->account.is_small && deserves_retry(jobs, work)) {
        launch(jobs, &jobs->large, work);
        return;
    }
    if (work->outgrew_lane && work->refusal == NOT_REFUSED) {
        work->account.is_small = false;
        enqueue(jobs, work);
        return;
    }
    if (work->context.error.code == TD_OK) {
        work->refusal = NOT_REFUSED;
    } else if (work->refusal != NOT_REFUSED) {
        refusal_explain(jobs, work);
    }
    queues_finish(jobs, work);
}

static void after_batch(uv_work_t *request, int status) {
    (void)status;
    batch *trip = request->data;
    scheduler *jobs = trip->jobs;
    trip->next_free = trip->lane->free_batches;
    trip->lane->free_batches = trip;
    trip->lane->busy_batches--;
    for (job *work = trip->first, *next; work; work = next) {
        next = work->next_in_batch;
        after_job(jobs, work);
    }
    scheduler_dispatch(jobs);
}

static void start_waiting(scheduler *jobs, lane *from, size_t batch_size) {
    while (from->free_batches && !TAILQ_EMPTY(&from->waiting)) {
        job *first = NULL;
        job **end = &first;
        for (size_t count = 0, bytes = 0;
             count < batch_size && bytes < SMALL_BODY / 4 && !TAILQ_EMPTY(&from->waiting); count++) {
            job *work = TAILQ_FIRST(&from->waiting);
            queues_move(jobs, work, JOB_RUNNING);
            bytes += work->call.body_size;
            *end = work;
            end = &work->next_in_batch;
        }
        *end = NULL;
        launch(jobs, from, first);
    }
}

static job *youngest_waiting(scheduler *jobs) {
    job *small = TAILQ_LAST(&jobs->small.waiting, job_list);
    job *large = TAILQ_LAST(&jobs->large.waiting, job_list);
    return !large || (small && small->queued_at_ns > large->queued_at_ns) ? small : large;
}

void scheduler_dispatch(scheduler *jobs) {
    start_waiting(jobs, &jobs->small, MAX_BATCH);
    if (!jobs->is_starved && !jobs->favoured) {
        start_waiting(jobs, &jobs->large, 1);
    }
    while (jobs->waiting_count > jobs->settings->max_queue) {
        scheduler_cancel(jobs, youngest_waiting(jobs), REFUSED_QUEUE);
    }
}
