// What signals do: SIGINT and SIGTERM drain, a second one stops at once, and SIGHUP rereads files.
#include "server/server.h"

#include <unistd.h>

#define TICK_MS 10
// A request may be on its way over a connection that looks idle.
#define IDLE_GRACE_MS 200
#define FLUSH_MS 1000

static void enter(process *self, server_phase phase) {
    self->daemon.phase = phase;
    self->phase_began_ms = uv_now(&self->loop);
}

static void advance_stop(uv_timer_t *timer) {
    process *self = timer->data;
    server *daemon = &self->daemon;
    uint64_t elapsed_ms = uv_now(&self->loop) - self->phase_began_ms;
    if (daemon->phase == ANNOUNCING_STOP) {
        if (elapsed_ms >= daemon->settings.drain_delay_ms) {
            http_stop_accepting(&daemon->http);
            enter(self, DRAINING);
        }
        return;
    }
    if (elapsed_ms >= IDLE_GRACE_MS) {
        http_close_idle(&daemon->http);
    }
    if (daemon->phase == DRAINING && elapsed_ms >= daemon->settings.drain_timeout_ms) {
        enter(self, CUTTING_OFF);
        elapsed_ms = 0;
    }
    if (daemon->phase == CUTTING_OFF) {
        scheduler_cancel_all(&daemon->jobs, REFUSED_SHUTTING_DOWN);
    }
    bool is_past_waiting = daemon->phase == CUTTING_OFF && elapsed_ms >= FLUSH_MS;
    if (daemon->jobs.counts[JOB_RUNNING] == 0 && (daemon->http.connection_count == 0 || is_past_waiting)) {
        // No job may be submitted in what is left of this turn of the loop.
        uv_check_stop(&daemon->http.runner);
        uv_stop(&self->loop);
        log_message(LOG_LEVEL_INFO, "stopped");
    }
}

static void on_stop_signal(uv_signal_t *handle, int number) {
    process *self = handle->data;
    server *daemon = &self->daemon;
    if (daemon->phase != SERVING) {
        _exit(128 + number);
    }
    log_message(LOG_LEVEL_INFO, "draining after %s; a second signal stops at once",
                number == SIGINT ? "SIGINT" : "SIGTERM");
    enter(self, ANNOUNCING_STOP);
    daemon->http.is_closing = true;
    uv_timer_start(&self->stop_timer, advance_stop, 0, TICK_MS);
}

static void log_reread(bool is_read, const char *what, const char *earlier, const td_error *error) {
    if (is_read) {
        log_message(LOG_LEVEL_INFO, "reread %s", what);
    } else {
        log_message(LOG_LEVEL_ERROR, "%s; the earlier %s", error->message, earlier);
    }
}

static void on_hangup(uv_signal_t *handle, int number) {
    (void)number;
    process *self = handle->data;
    server *daemon = &self->daemon;
    const settings *config = &daemon->settings;
    if (config->token_file) {
        td_error error = {0};
        log_reread(tokens_load(&daemon->tokens, config->token_file, &error), "token_file", "tokens stay",
                   &error);
    }
    if (config->upstream_token_file) {
        td_error error = {0};
        log_reread(tokens_load_upstream(daemon->upstream, config->upstream_token_file, &error),
                   "upstream_token_file", "token stays", &error);
    }
    if (config->tls_cert) {
        td_error error = {0};
        log_reread(tls_load(&daemon->http.certificate, config, &error), "tls_cert and tls_key",
                   "certificate stays", &error);
    }
    if (config->pipelines) {
        reloader_request(&daemon->folder);
    } else if (!config->token_file && !config->tls_cert && !config->upstream_token_file) {
        log_message(LOG_LEVEL_INFO, "SIGHUP: there is no token_file, tls_cert or pipelines folder to reread");
    }
}

bool server_watch_signals(process *self) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    uv_timer_init(&self->loop, &self->stop_timer);
    self->stop_timer.data = self;
    for (size_t i = 0; i < TD_COUNT(numbers); i++) {
        uv_signal_t *handle = &self->signals[i];
        handle->data = self;
        if (uv_signal_init(&self->loop, handle) != 0 ||
            uv_signal_start(handle, numbers[i] == SIGHUP ? on_hangup : on_stop_signal, numbers[i]) != 0) {
            return false;
        }
    }
    return true;
}
