// Which large job may take memory next.
//
// A job starts, or goes on, when all that it is expected to take fits beside what the others hold and were
// promised. Until then it waits in the order of arrival. A job that is under way is never stopped for
// another.
#include "server/jobs/queues.h"

#define TICK_MS 10

// So little memory that it delays nobody for long.
static bool is_modest(const scheduler *jobs, size_t bytes) {
    return bytes <= jobs->memory.limit / 16;
}

// Finishing is the only way in which such a job frees its memory, so it need not wait for its turn.
static bool holds_large_body(const job *work) {
    return work->call.body_size > SMALL_BODY;
}

static bool has_turn(const scheduler *jobs, const job *work) {
    const job *first = TAILQ_FIRST(&jobs->short_of_memory);
    return !first || first->ticket.number >= work->ticket.number || holds_large_body(work) ||
           is_modest(jobs, work->ticket.expected);
}

// What a job is expected to take is a guess, so the bare need is enough when nobody else is about to grow.
static bool has_room(const scheduler *jobs, const job *work) {
    const budget *memory = &jobs->memory;
    size_t held = memory->used - work->account.used;
    size_t promised = memory->promised;
    return budget_fits(memory, work->ticket.expected, held + promised) ||
           (is_modest(jobs, promised) && budget_fits(memory, work->ticket.needed, held));
}

static bool admit(scheduler *jobs, job *work) {
    if (!has_turn(jobs, work) || !has_room(jobs, work)) {
        return false;
    }
    size_t expected = work->ticket.expected;
    account_promise(&work->account, expected - TD_MIN(expected, work->account.used));
    return true;
}

// A need beyond the limit is cut to it. The allocation then gives the 413.
static void ask_for(scheduler *jobs, job *work, size_t needed, size_t expected) {
    account_promise(&work->account, 0);
    work->ticket.needed = TD_MIN(needed, jobs->memory.limit);
    work->ticket.expected = TD_MAX(needed, expected);
}

bool admission_try(scheduler *jobs, job *work, size_t needed, size_t expected) {
    ask_for(jobs, work, needed, expected);
    return admit(jobs, work);
}

void admission_wait(scheduler *jobs, job *work, size_t needed, size_t expected) {
    ask_for(jobs, work, needed, expected);
    work->ticket.gives_up_ms = uv_now(jobs->loop) + work->ticket.patience_ms;
    queues_move(jobs, work, work->state == JOB_UPLOADING ? JOB_UPLOAD_PAUSED : JOB_SHORT_OF_MEMORY);
    jobs->needs_review = true;
    admission_watch(jobs);
}

static void let_go_on(scheduler *jobs, job *work) {
    ticket *waited = &work->ticket;
    waited->patience_ms = waited->gives_up_ms - TD_MIN(waited->gives_up_ms, uv_now(jobs->loop));
    if (work->state == JOB_SHORT_OF_MEMORY) {
        queues_move(jobs, work, JOB_QUEUED);
    } else {
        queues_move(jobs, work, JOB_UPLOADING);
        jobs->events.resumed(work);
    }
}

// Where the waiting jobs hold so much that none of them could go on even with all others gone, one must give
// up: the youngest with a large body, or else the youngest that holds anything. Returns that one, or NULL.
static job *find_deadlock_victim(scheduler *jobs) {
    size_t held = 0;
    job *work;
    TAILQ_FOREACH(work, &jobs->short_of_memory, link) {
        held += work->account.used;
    }
    job *victim = NULL;
    TAILQ_FOREACH(work, &jobs->short_of_memory, link) {
        bool is_first = work == TAILQ_FIRST(&jobs->short_of_memory);
        if ((is_first || holds_large_body(work)) &&
            budget_fits(&jobs->memory, work->ticket.needed, held - work->account.used)) {
            return NULL;
        }
        if (!is_first && work->account.used > 0 &&
            (holds_large_body(work) || !victim || !holds_large_body(victim))) {
            victim = work;
        }
    }
    return victim;
}

void admission_review(scheduler *jobs) {
    for (job *victim; (victim = find_deadlock_victim(jobs));) {
        scheduler_cancel(jobs, victim, REFUSED_MEMORY);
    }
    jobs->needs_review = false;
    for (job *work = TAILQ_FIRST(&jobs->short_of_memory), *next; work; work = next) {
        next = TAILQ_NEXT(work, link);
        if (admit(jobs, work)) {
            let_go_on(jobs, work);
        } else if (work->ticket.gives_up_ms <= uv_now(jobs->loop)) {
            scheduler_cancel(jobs, work, REFUSED_MEMORY);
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
