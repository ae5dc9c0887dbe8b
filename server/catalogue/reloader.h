// Keeps the served snapshot up to date. A thread of its own loads the folder, so that a slow disk holds up
// neither the loop nor a worker.
#ifndef SERVER_CATALOGUE_RELOADER_H
#define SERVER_CATALOGUE_RELOADER_H

#include "server/catalogue/load.h"
#include "server/jobs/scheduler.h"

typedef struct {
    // These two belong to the loop thread.
    catalogue *served;
    uv_async_t handover;
    // Any thread may read these.
    atomic_uint_fast64_t outcomes[LOAD_OUTCOME_COUNT];
    atomic_bool last_has_failed;

    arena_pool pool;
    loader loader;
    uint64_t poll_ms;
    // The last that was loaded, whose constants the next load shares.
    catalogue *newest;
    pthread_t thread;
    bool has_thread;

    // The lock guards the fields that follow it.
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool is_requested;
    bool is_stopping;
    // Loaded, and not yet taken by the loop.
    catalogue *arriving;
} reloader;

// Loads the folder on the calling thread and logs every bad file. `self` starts zeroed. Call reloader_stop
// and reloader_free whether or not it succeeds.
TD_CHECKED bool reloader_load(reloader *self, scheduler *jobs, example_fn *run_example, td_error *error);

// Starts the thread, if there is a folder. False where the system refuses.
TD_CHECKED bool reloader_start(reloader *self, uv_loop_t *loop);

// Asks for a reload, which follows the one that is under way, if any.
void reloader_request(reloader *self);

// Cancels any load and ends the thread. Call it before the loop's handles are closed.
void reloader_stop(reloader *self);

// No request may be left.
void reloader_free(reloader *self);

#endif
