#include "server/server.h"

#include "server/api/routes.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#define HOUSEKEEPING_MS 500
#define CENTURY_MS ((uint64_t)100 * 365 * 24 * 3600 * 1000)

static void keep_house(uv_timer_t *timer) {
    process *self = timer->data;
    server *daemon = &self->daemon;
    budget_give_back(&daemon->jobs.memory);
#ifdef __GLIBC__
    // The heap holds only what connections need, so trimming it is quick even under load.
    if (self->requests_at_housekeeping != daemon->metrics.request_count ||
        self->connections_at_housekeeping != daemon->http.connection_count) {
        malloc_trim(0);
    }
#endif
    self->connections_at_housekeeping = daemon->http.connection_count;
    self->requests_at_housekeeping = daemon->metrics.request_count;
}

static bool prepare(process *self, bool only_check, td_error *error) {
    server *daemon = &self->daemon;
    const settings *config = &daemon->settings;
    if (!scheduler_start(&daemon->jobs, &self->loop, config, http_job_events) ||
        !reloader_load(&daemon->folder, &daemon->jobs, call_example, error) ||
        (!only_check && (!reloader_start(&daemon->folder, &self->loop) || !server_watch_signals(self)))) {
        td_error_set(error, TD_INTERNAL, "the system refused the threads or the memory to start with");
        return false;
    }
    return true;
}

static bool start_upstream(process *self, td_error *error) {
    server *daemon = &self->daemon;
    const char *token_file = daemon->settings.upstream_token_file;
    daemon->upstream = upstream_start(&self->loop, &daemon->settings, error);
    return daemon->upstream && (!token_file || tokens_load_upstream(daemon->upstream, token_file, error));
}

static bool start(process *self, td_error *error) {
    server *daemon = &self->daemon;
    const settings *config = &daemon->settings;
    if (config->token_file && !tokens_load(&daemon->tokens, config->token_file, error)) {
        return false;
    }
    if (config->upstream && !start_upstream(self, error)) {
        return false;
    }
    if (config->shared_memory) {
        regions_start(config->shared_memory, config->max_memory);
    }
    daemon->http = (http_server){
        .loop = &self->loop, .settings = config, .jobs = &daemon->jobs, .handler = api_handler(daemon)};
    http_address address;
    if (!http_start(&daemon->http, &address, error)) {
        return false;
    }
    uv_timer_init(&self->loop, &self->housekeeping_timer);
    self->housekeeping_timer.data = self;
    uv_timer_start(&self->housekeeping_timer, keep_house, HOUSEKEEPING_MS, HOUSEKEEPING_MS);
    daemon->is_on_loopback = address.is_loopback;
    if (!address.is_loopback && !config->token_file) {
        log_message(LOG_LEVEL_WARN,
                    "host %s is beyond loopback and no token_file is set: whoever can reach it can use it",
                    config->host);
    }
    if (config->socket) {
        log_message(LOG_LEVEL_INFO, "the Unix socket is %s", config->socket);
    }
    log_always("listening on %s", address.url);
    return true;
}

static void close_handle(uv_handle_t *handle, void *unused) {
    (void)unused;
    if (!uv_is_closing(handle)) {
        uv_close(handle, NULL);
    }
}

static void stop(process *self) {
    server *daemon = &self->daemon;
    reloader_stop(&daemon->folder);
    if (daemon->http.loop) {
        http_stop(&daemon->http);
    }
    upstream_stop(daemon->upstream);
    uv_walk(&self->loop, close_handle, NULL);
    uv_run(&self->loop, UV_RUN_DEFAULT);
    uv_loop_close(&self->loop);
    reloader_free(&daemon->folder);
    scheduler_stop(&daemon->jobs);
    regions_stop();
    tokens_free(&daemon->tokens);
    metrics_free(&daemon->metrics);
}

// A limit of 0 means none. It becomes a century, which needs no special case and cannot overflow a sum.
static uint64_t finite_limit(uint64_t ms) {
    return ms == 0 ? CENTURY_MS : TD_MIN(ms, CENTURY_MS);
}

int server_run(const settings *config, bool only_check) {
    // Loading may take long, and SIGHUP must not end the daemon before it is watched.
    (void)signal(SIGHUP, SIG_IGN);
    process self = {.daemon.settings = *config};
    self.daemon.settings.job_timeout_ms = finite_limit(config->job_timeout_ms);
    self.daemon.settings.idle_timeout_ms = finite_limit(config->idle_timeout_ms);
    int failure = uv_loop_init(&self.loop);
    if (failure) {
        log_message(LOG_LEVEL_ERROR, "cannot make the event loop: %s", uv_strerror(failure));
        return EXIT_FAILURE;
    }
    td_error error = {0};
    if (!prepare(&self, only_check, &error) || (!only_check && !start(&self, &error))) {
        log_message(LOG_LEVEL_ERROR, "%s", error.message);
    } else if (only_check) {
        const catalogue *served = self.daemon.folder.served;
        printf("ok: pipelines %zu, files of constants %zu, bytes of max_memory %zu\n", served->pipeline_count,
               served->constant_count, catalogue_bytes(served));
    } else {
        uv_run(&self.loop, UV_RUN_DEFAULT);
    }
    stop(&self);
    if (error.code == TD_OK) {
        return EXIT_SUCCESS;
    }
    return error.code == TD_INVALID_ARGUMENT ? EXIT_USAGE : EXIT_FAILURE;
}
