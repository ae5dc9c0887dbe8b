#include "server/jobs/team.h"

#include <sched.h>
#include <stdlib.h>
#include <uv.h>

// An op's passes follow each other within microseconds, and waking a thread takes longer than that.
#define SPIN_NS 50000

typedef struct team_task {
    TAILQ_ENTRY(team_task) link;
    size_t pieces;
    td_piece_fn *run;
    void *argument;
    atomic_size_t next;
    // Changed under the lock. The task lives on its caller's stack until this is 0.
    atomic_uint helpers;
} team_task;

static bool run_next_piece(team_task *task) {
    size_t piece = atomic_fetch_add_explicit(&task->next, 1, memory_order_relaxed);
    if (piece < task->pieces) {
        task->run(task->argument, piece, piece + 1);
    }
    return piece < task->pieces;
}

static void spin_while_equal(const atomic_uint *watched, unsigned value) {
    uint64_t until = uv_hrtime() + SPIN_NS;
    while (*watched == value && uv_hrtime() < until) {
        sched_yield();
    }
}

static team_task *task_needing_help(team *crew) {
    team_task *task;
    TAILQ_FOREACH(task, &crew->tasks, link) {
        if (crew->busy < crew->cores && task->next < task->pieces) {
            return task;
        }
    }
    return NULL;
}

// Called, and returns, with the lock held.
static void help_with(team *crew, team_task *task) {
    task->helpers++;
    crew->busy++;
    pthread_mutex_unlock(&crew->lock);
    while (crew->busy <= crew->cores && run_next_piece(task)) {
    }
    pthread_mutex_lock(&crew->lock);
    crew->busy--;
    task->helpers--;
    pthread_cond_broadcast(&crew->helper_left);
}

static void *help(void *argument) {
    team *crew = argument;
    bool has_just_helped = false;
    pthread_mutex_lock(&crew->lock);
    while (!crew->stopping) {
        team_task *task = task_needing_help(crew);
        if (task) {
            help_with(crew, task);
        } else if (has_just_helped) {
            unsigned posted = crew->posted;
            pthread_mutex_unlock(&crew->lock);
            spin_while_equal(&crew->posted, posted);
            pthread_mutex_lock(&crew->lock);
        } else {
            pthread_cond_wait(&crew->work_posted, &crew->lock);
        }
        has_just_helped = task != NULL;
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

bool team_start(team *crew, size_t cores) {
    *crew = (team){.lock = PTHREAD_MUTEX_INITIALIZER,
                   .work_posted = PTHREAD_COND_INITIALIZER,
                   .helper_left = PTHREAD_COND_INITIALIZER,
                   .cores = cores};
    TAILQ_INIT(&crew->tasks);
    crew->helpers = calloc(cores, sizeof *crew->helpers);
    while (crew->helpers && crew->helper_count + 1 < cores &&
           pthread_create(&crew->helpers[crew->helper_count], NULL, help, crew) == 0) {
        crew->helper_count++;
    }
    return crew->helpers && crew->helper_count + 1 == cores;
}

void team_stop(team *crew) {
    pthread_mutex_lock(&crew->lock);
    crew->stopping = true;
    pthread_cond_broadcast(&crew->work_posted);
    pthread_mutex_unlock(&crew->lock);
    for (size_t i = 0; i < crew->helper_count; i++) {
        pthread_join(crew->helpers[i], NULL);
    }
    free(crew->helpers);
}

void team_enter(team *crew) {
    crew->busy++;
}

void team_leave(team *crew) {
    pthread_mutex_lock(&crew->lock);
    crew->busy--;
    if (task_needing_help(crew)) {
        pthread_cond_signal(&crew->work_posted);
    }
    pthread_mutex_unlock(&crew->lock);
}

static void post(team *crew, team_task *task) {
    pthread_mutex_lock(&crew->lock);
    TAILQ_INSERT_TAIL(&crew->tasks, task, link);
    pthread_mutex_unlock(&crew->lock);
    crew->posted++;
    size_t busy = crew->busy;
    for (size_t woken = 0; busy + woken < crew->cores && woken + 1 < task->pieces; woken++) {
        pthread_cond_signal(&crew->work_posted);
    }
}

static void withdraw(team *crew, team_task *task) {
    unsigned helpers = task->helpers;
    if (helpers > 0) {
        spin_while_equal(&task->helpers, helpers);
    }
    pthread_mutex_lock(&crew->lock);
    TAILQ_REMOVE(&crew->tasks, task, link);
    while (task->helpers > 0) {
        pthread_cond_wait(&crew->helper_left, &crew->lock);
    }
    pthread_mutex_unlock(&crew->lock);
}

void team_run(team *crew, size_t pieces, td_piece_fn *run, void *argument) {
    team_task task = {.pieces = pieces, .run = run, .argument = argument};
    post(crew, &task);
    while (run_next_piece(&task)) {
    }
    withdraw(crew, &task);
}
