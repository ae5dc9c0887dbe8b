#include "server/http/waiting.h"

#include "server/http/connection.h"

#include <stdlib.h>

// In a long queue, being asked on every run would come to more than suspending.
#define MAX_POLLED_MS 2

static void enter(request *waiting, request_wait wait) {
    http_server *http = waiting->http;
    http->polled_count += (size_t)(wait == WAIT_POLLED) - (waiting->wait == WAIT_POLLED);
    if (wait == WAIT_SUSPENDED) {
        MHD_suspend_connection(waiting->connection->library);
    } else if (waiting->wait == WAIT_SUSPENDED) {
        MHD_resume_connection(waiting->connection->library);
    }
    waiting->wait = wait;
}

void waiting_pause_upload(request *paused) {
    connection_enter(paused->connection, CONNECTION_WAITING);
    enter(paused, WAIT_SUSPENDED);
}

static void resume_upload(struct job *job) {
    request *paused = job->owner;
    connection_enter(paused->connection, CONNECTION_UPLOADING);
    enter(paused, WAIT_NONE);
    http_wake(paused->http);
}

void waiting_continue(request *waiting) {
    http_server *http = waiting->http;
    if (waiting->job.state == JOB_UPLOADING) {
        waiting->polled_since_ms = uv_now(http->loop);
        connection_enter(waiting->connection, CONNECTION_WAITING);
        scheduler_submit(http->jobs, &waiting->job);
    }
    bool ends_soon =
        !waiting->job.is_known_long && uv_now(http->loop) - waiting->polled_since_ms <= MAX_POLLED_MS;
    enter(waiting, ends_soon ? WAIT_POLLED : WAIT_SUSPENDED);
}

static void on_disconnect(uv_poll_t *watcher, int status, int events) {
    (void)status, (void)events;
    request *waiting = watcher->data;
    uv_poll_stop(watcher);
    scheduler_cancel(waiting->http->jobs, &waiting->job, REFUSED_DISCONNECT);
}

// libmicrohttpd ignores a suspended connection. Without a watcher, the job simply runs to its end.
static void watch_client(struct job *job) {
    request *waiting = job->owner;
    if (waiting->wait == WAIT_POLLED) {
        http_wake(waiting->http); // The next run suspends it.
    }
    uv_poll_t *watcher = malloc(sizeof *watcher);
    if (!watcher || uv_poll_init(waiting->http->loop, watcher, waiting->connection->socket) != 0) {
        free(watcher);
        return;
    }
    watcher->data = waiting;
    waiting->disconnect_watcher = watcher;
    uv_poll_start(watcher, UV_DISCONNECT, on_disconnect);
}

static void free_watcher(uv_handle_t *watcher) {
    free(watcher);
}

static void stop_waiting(request *waiting) {
    if (waiting->disconnect_watcher) {
        uv_close((uv_handle_t *)waiting->disconnect_watcher, free_watcher);
        waiting->disconnect_watcher = NULL;
    }
    enter(waiting, WAIT_NONE);
    http_wake(waiting->http);
}

static void on_job_done(struct job *job) {
    request *waiting = job->owner;
    if (waiting->connection) {
        stop_waiting(waiting);
    } else {
        request_end(waiting);
    }
}

void waiting_abandon(request *waiting) {
    if (waiting->wait != WAIT_NONE) {
        stop_waiting(waiting);
        scheduler_cancel(waiting->http->jobs, &waiting->job, REFUSED_DISCONNECT);
    }
    waiting->connection = NULL;
    if (!waiting->has_job || waiting->job.state != JOB_RUNNING) {
        request_end(waiting);
    }
}

const job_events http_job_events = {.done = on_job_done, .is_large = watch_client, .resumed = resume_upload};
