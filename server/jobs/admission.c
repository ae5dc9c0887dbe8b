// Which large job may take memory next.
//
// A job starts, or goes on, when all that it is expected to take fits beside what the others hold and were
// promised. Until then it waits in the order of arrival. A job that is under way is never stopped for
// another.
#include "server/jobs/queues.h"

#define TICK_MS 10

// A job that wants this little may pass others, since it delays none of them for long.
static bool is_modest(const scheduler *jobs, size_t bytes) {
    return bytes <= budget_room(&jobs->memory) / 16;
}

// A job with a large body frees that memory only by finishing, so it need not wait for its turn.
static bool holds_large_body(const struct job *job) {
    return job->body_size + job->received_bytes > SMALL_BODY;
}

static bool has_turn(const scheduler *jobs, const struct job *job) {
    const struct job *first = TAILQ_FIRST(&jobs->short_of_memory);
    return !first || first->ticket.number >= job->ticket.number || holds_large_body(job) ||
           is_modest(jobs, job->ticket.expected);
}

// A job that can never fit asks for no room, so that it goes on to the allocation that gives its 413.
static size_t least_need(const scheduler *jobs, const struct job *job) {
    return job->ticket.needed > budget_room(&jobs->memory) ? 0 : job->ticket.needed;
}

// What a job is expected to take is a guess, so the bare need is enough when nobody else is about to grow.
static bool has_room(const scheduler *jobs, const struct job *job) {
    const budget *memory = &jobs->memory;
    size_t held = memory->used - job->account.used + memory->headroom;
    size_t promised = memory->promised;
    return budget_fits(memory, job->ticket.expected, held + promised) ||
           (is_modest(jobs, promised) && budget_fits(memory, least_need(jobs, job), held));
}

static bool admit(scheduler *jobs, struct job *job) {
    if (!has_turn(jobs, job) || !has_room(jobs, job)) {
        return false;
    }
    size_t expected = job->ticket.expected;
    account_promise(&job->account, expected - TD_MIN(expected, job->account.used));
    return true;
}

static void ask_for(struct job *job, size_t needed, size_t expected) {
    account_promise(&job->account, 0);
    job->ticket.needed = needed;
    job->ticket.expected = TD_MAX(needed, expected);
}

bool admission_try(scheduler *jobs, struct job *job, size_t needed, size_t expected) {
    ask_for(job, needed, expected);
    return admit(jobs, job);
}

void admission_wait(scheduler *jobs, struct job *job, size_t needed, size_t expected) {
    ask_for(job, needed, expected);
    job->ticket.gives_up_ms = uv_now(jobs->loop) + job->ticket.patience_ms;
    queues_move(jobs, job, job->state == JOB_UPLOADING ? JOB_UPLOAD_PAUSED : JOB_SHORT_OF_MEMORY);
    jobs->needs_review = true;
    admission_watch(jobs);
}

static void let_go_on(scheduler *jobs, struct job *job) {
    ticket *waited = &job->ticket;
    waited->patience_ms = waited->gives_up_ms - TD_MIN(waited->gives_up_ms, uv_now(jobs->loop));
    if (job->state == JOB_SHORT_OF_MEMORY) {
        queues_enqueue(jobs, job);
    } else {
        queues_move(jobs, job, JOB_UPLOADING);
        jobs->events.resumed(job);
    }
}

// Where the waiting jobs hold so much that none of them could go on even with all others gone, one must give
// up: the youngest with a large body, or else the youngest that holds anything. Returns that one, or NULL.
static struct job *find_deadlock_victim(scheduler *jobs) {
    size_t held = jobs->memory.reserved;
    struct job *job;
    TAILQ_FOREACH(job, &jobs->short_of_memory, link) {
        held += job->account.used;
    }
    struct job *victim = NULL;
    TAILQ_FOREACH(job, &jobs->short_of_memory, link) {
        bool is_first = job == TAILQ_FIRST(&jobs->short_of_memory);
        if ((is_first || holds_large_body(job)) &&
            budget_fits(&jobs->memory, least_need(jobs, job), held - job->account.used)) {
            return NULL;
        }
        if (!is_first && job->account.used > 0 &&
            (holds_large_body(job) || !victim || !holds_large_body(victim))) {
            victim = job;
        }
    }
    return victim;
}

void admission_review(scheduler *jobs) {
    for (struct job *victim; (victim = find_deadlock_victim(jobs));) {
        scheduler_cancel(jobs, victim, REFUSED_MEMORY);
    }
    jobs->needs_review = false;
    for (struct job *job = TAILQ_FIRST(&jobs->short_of_memory), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        if (admit(jobs, job)) {
            let_go_on(jobs, job);
        } else if (job->ticket.gives_up_ms <= uv_now(jobs->loop)) {
            scheduler_cancel(jobs, job, REFUSED_MEMORY);
        }
    }
}

static void on_tick(uv_timer_t *timer) {
    scheduler *jobs = timer->data;
    if (uploads_revoke_late(jobs) || !TAILQ_EMPTY(&jobs->short_of_memory)) {
        admission_watch(jobs);
    }
    jobs->needs_review = true;
    scheduler_dispatch(jobs);
}

void admission_watch(scheduler *jobs) {
    if (!uv_is_active((uv_handle_t *)&jobs->admission_timer)) {
        uv_timer_start(&jobs->admission_timer, on_tick, TICK_MS, 0);
    }
}
