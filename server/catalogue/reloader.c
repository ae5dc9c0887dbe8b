#include "server/catalogue/reloader.h"

#include "server/clock.h"

#include <errno.h>

#define RETRY_MS 250
// How often the first load is tried while a file is being written.
#define FIRST_TRIES 20

static void log_bad_file(const char *path, const char *message) {
    log_message(LOG_LEVEL_ERROR, "pipelines: in %s, %s", path, message);
}

static void serve(reloader *self, catalogue *snapshot) {
    catalogue *earlier = self->served;
    self->served = snapshot;
    self->pool.memory->reserved = snapshot ? catalogue_bytes(snapshot) : 0;
    catalogue_release(earlier);
}

static bool load_first(reloader *self, td_error *error) {
    const char *path = self->loader.source.path;
    load_outcome outcome = loader_run(&self->loader, NULL, &self->newest);
    for (int tries = 1; outcome == LOAD_POSTPONED && tries < FIRST_TRIES; tries++) {
        uv_sleep(RETRY_MS);
        outcome = loader_run(&self->loader, NULL, &self->newest);
    }
    if (outcome == LOAD_POSTPONED) {
        log_bad_file(path, self->loader.obstacle.message);
    }
    if (outcome != LOAD_DONE) {
        td_error_set(error, TD_INVALID_ARGUMENT, "pipelines: the folder %s cannot be served", path);
    }
    return outcome == LOAD_DONE;
}

bool reloader_load(reloader *self, scheduler *jobs, example_fn *run_example, td_error *error) {
    const settings *config = jobs->settings;
    *self = (reloader){.loader = {&self->pool,
                                  {.path = config->pipelines},
                                  run_example,
                                  log_bad_file,
                                  config->upstream != NULL,
                                  {0}},
                       .poll_ms = config->pipelines_poll_ms,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .wake = PTHREAD_COND_INITIALIZER};
    arena_pool_init(&self->pool, &jobs->memory, &jobs->crew, jobs->simd, config->memory_wait_ms);
    if (config->pipelines && !load_first(self, error)) {
        return false;
    }
    self->newest = self->newest ? self->newest : catalogue_new(0);
    if (self->newest) {
        serve(self, catalogue_pin(self->newest));
    }
    return self->newest != NULL;
}

// Leaves `snapshot` for the loop to take, and gives the one that was waiting, if any.
static catalogue *exchange_arriving(reloader *self, catalogue *snapshot) {
    pthread_mutex_lock(&self->lock);
    catalogue *waiting = self->arriving;
    self->arriving = snapshot;
    pthread_mutex_unlock(&self->lock);
    return waiting;
}

static void take_arriving(uv_async_t *handover) {
    reloader *self = handover->data;
    catalogue *snapshot = exchange_arriving(self, NULL);
    if (snapshot) {
        serve(self, snapshot);
        self->outcomes[LOAD_DONE]++;
        log_message(LOG_LEVEL_INFO, "reloaded the folder: pipelines %zu, files of constants %zu",
                    snapshot->pipeline_count, snapshot->constant_count);
    }
}

static load_outcome reload(reloader *self, load_outcome before) {
    catalogue *loaded = NULL;
    load_outcome outcome = loader_run(&self->loader, self->newest, &loaded);
    const td_error *obstacle = &self->loader.obstacle;
    if (outcome == LOAD_DONE) {
        self->last_has_failed = false;
        catalogue_release(self->newest);
        self->newest = loaded;
        catalogue_release(exchange_arriving(self, catalogue_pin(loaded)));
        uv_async_send(&self->handover);
        return outcome;
    }
    if (outcome == LOAD_FAILED) {
        self->last_has_failed = true;
        log_message(LOG_LEVEL_ERROR, "pipelines: the reload failed, and the earlier version stays");
    } else if (before != LOAD_POSTPONED && obstacle->code != TD_SHUTTING_DOWN) {
        log_message(LOG_LEVEL_WARN, "pipelines: the reload will be tried again: %s", obstacle->message);
    }
    self->outcomes[outcome]++;
    return outcome;
}

typedef enum { WOKEN_BY_TIME, WOKEN_BY_REQUEST, WOKEN_TO_STOP } wake_reason;

// With 0 it waits without a limit.
static wake_reason wait_for_reason(reloader *self, uint64_t ms) {
    struct timespec until = clock_after_ms(ms);
    pthread_mutex_lock(&self->lock);
    for (int status = 0; !self->is_requested && !self->is_stopping && status != ETIMEDOUT;) {
        status = ms > 0 ? pthread_cond_clockwait(&self->wake, &self->lock, CLOCK_MONOTONIC, &until)
                        : pthread_cond_wait(&self->wake, &self->lock);
    }
    wake_reason reason = self->is_requested ? WOKEN_BY_REQUEST : WOKEN_BY_TIME;
    reason = self->is_stopping ? WOKEN_TO_STOP : reason;
    self->is_requested = false;
    pthread_mutex_unlock(&self->lock);
    return reason;
}

// A poll compares with what the last load saw, good or bad, so a bad file is reported once.
static void *watch_folder(void *data) {
    reloader *self = data;
    load_outcome last = LOAD_DONE;
    for (;;) {
        wake_reason reason = wait_for_reason(self, last == LOAD_POSTPONED ? RETRY_MS : self->poll_ms);
        if (reason == WOKEN_TO_STOP) {
            return NULL;
        }
        if (reason == WOKEN_BY_REQUEST || last == LOAD_POSTPONED ||
            folder_has_changed(&self->loader.source)) {
            last = reload(self, last);
        }
    }
}

bool reloader_start(reloader *self, uv_loop_t *loop) {
    if (!self->loader.source.path) {
        return true;
    }
    self->handover.data = self;
    self->has_thread = uv_async_init(loop, &self->handover, take_arriving) == 0 &&
                       pthread_create(&self->thread, NULL, watch_folder, self) == 0;
    return self->has_thread;
}

static void wake_with(reloader *self, bool *flag) {
    pthread_mutex_lock(&self->lock);
    *flag = true;
    pthread_cond_signal(&self->wake);
    pthread_mutex_unlock(&self->lock);
}

void reloader_request(reloader *self) {
    wake_with(self, &self->is_requested);
}

void reloader_stop(reloader *self) {
    if (self->has_thread) {
        arena_pool_cancel(&self->pool);
        wake_with(self, &self->is_stopping);
        pthread_join(self->thread, NULL);
        self->has_thread = false;
    }
}

void reloader_free(reloader *self) {
    if (self->served) {
        serve(self, NULL);
    }
    catalogue_release(self->arriving);
    catalogue_release(self->newest);
    folder_forget(&self->loader.source);
}
