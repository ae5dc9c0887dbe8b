#include "server/http/connection.h"
#include "server/http/listener.h"
#include "server/http/protocol.h"
#include "server/log/log.h"

#include <gnutls/abstract.h>
#include <stdio.h>
#include <string.h>

// A run moves one block for each connection. After this many runs or bytes, finished jobs get their turn.
#define MAX_RUNS 16
#define MAX_BYTES_IN_TURN ((size_t)256 << 10)
#define TLS_PRIORITIES "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"

static void stay_awake(uv_idle_t *idle) {
    (void)idle;
}

void http_wake(http_server *http) {
    uv_idle_start(&http->pending, stay_awake);
}

static void on_daemon_events(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    http_wake(poll->data);
}

// While a request is polled, libmicrohttpd always claims more. The end of that small job brings the next run.
static bool has_more_to_do(http_server *http) {
    MHD_UNSIGNED_LONG_LONG timeout;
    return http->polled_count == 0 && MHD_get_timeout(http->daemon, &timeout) == MHD_YES && timeout == 0;
}

static void run_daemon(uv_check_t *check) {
    http_server *http = check->data;
    http->moved_in_turn = 0;
    for (int runs = 0; runs < MAX_RUNS && http->moved_in_turn < MAX_BYTES_IN_TURN; runs++) {
        if (!uv_is_active((uv_handle_t *)&http->pending)) {
            return;
        }
        uv_idle_stop(&http->pending);
        MHD_run(http->daemon);
        scheduler_dispatch(http->jobs);
        if (has_more_to_do(http)) {
            http_wake(http);
        }
    }
}

static void sweep(uv_timer_t *timer) {
    http_server *http = timer->data;
    connections_sweep(http);
    lingerers_sweep(http, uv_now(http->loop));
    listener_resume(http);
}

TD_PRINTF(2, 0) static void log_library(void *data, const char *format, va_list arguments) {
    (void)data;
    if (log_enabled(LOG_LEVEL_DEBUG)) {
        char text[256];
        (void)vsnprintf(text, sizeof text, format, arguments);
        log_message(LOG_LEVEL_DEBUG, "libmicrohttpd: %.*s", (int)strcspn(text, "\n"), text);
    }
}

// libmicrohttpd wants a source of certificates to start with. Only a session that failed to get its own asks.
static int offer_no_certificate(gnutls_session_t session, const gnutls_datum_t *authorities,
                                int authority_count, const gnutls_pk_algorithm_t *algorithms,
                                int algorithm_count, gnutls_pcert_st **chain, unsigned *length,
                                gnutls_privkey_t *key) {
    (void)session, (void)authorities, (void)authority_count, (void)algorithms, (void)algorithm_count;
    *chain = NULL;
    *length = 0;
    *key = NULL;
    return -1;
}

static bool start_daemon(http_server *http, td_error *error) {
    const settings *config = http->settings;
    bool tls = config->tls_cert != NULL;
    if (tls && !tls_load(&http->certificate, config, error)) {
        return false;
    }
    struct MHD_OptionItem tls_options[] = {
        {tls ? MHD_OPTION_HTTPS_CERT_CALLBACK : MHD_OPTION_END, 0, (void *)offer_no_certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_ERROR_LOG |
                     (tls ? MHD_USE_TLS : 0);
    // clang-format off
    http->daemon = MHD_start_daemon(flags, 0, NULL, NULL, protocol_on_access, http,
        MHD_OPTION_EXTERNAL_LOGGER, log_library, NULL,
        MHD_OPTION_URI_LOG_CALLBACK, protocol_on_uri, http,
        MHD_OPTION_NOTIFY_COMPLETED, protocol_on_completed, http,
        MHD_OPTION_NOTIFY_CONNECTION, connection_on_event, http,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)INT32_MAX, // The listener keeps the limit.
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_POOL,
        MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
        MHD_OPTION_ARRAY, tls_options,
        MHD_OPTION_END);
    // clang-format on
    return http->daemon != NULL;
}

static bool attach_to_loop(http_server *http) {
    const union MHD_DaemonInfo *info = MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD);
    if (!info || uv_poll_init(http->loop, &http->daemon_events, info->epoll_fd) != 0) {
        return false;
    }
    uv_idle_init(http->loop, &http->pending);
    uv_check_init(http->loop, &http->runner);
    uv_timer_init(http->loop, &http->sweeper);
    http->daemon_events.data = http->runner.data = http->sweeper.data = http;
    uint64_t period_ms = TD_MAX(10, TD_MIN(250, http->settings->idle_timeout_ms / 4));
    uv_check_start(&http->runner, run_daemon);
    uv_timer_start(&http->sweeper, sweep, period_ms, period_ms);
    return uv_poll_start(&http->daemon_events, UV_READABLE, on_daemon_events) == 0;
}

bool http_start(http_server *http, http_address *address, td_error *error) {
    TAILQ_INIT(&http->connections);
    TAILQ_INIT(&http->lingerers);
    if (uv_random(NULL, NULL, &http->request_id_prefix, sizeof http->request_id_prefix, 0, NULL) != 0) {
        http->request_id_prefix = (uint32_t)uv_hrtime();
    }
    if (!start_daemon(http, error) || !attach_to_loop(http)) {
        td_error_set(error, TD_INTERNAL, "libmicrohttpd did not start; --log-level debug shows why");
        return false;
    }
    return listener_open(http, address, error);
}

void http_stop(http_server *http) {
    listener_close(http);
    if (http->daemon_events.data) {
        uv_poll_stop(&http->daemon_events);
        uv_check_stop(&http->runner);
        uv_timer_stop(&http->sweeper);
    }
    if (http->daemon) {
        MHD_run(http->daemon); // It aborts on stopping while a resume is pending.
        MHD_stop_daemon(http->daemon);
    }
    lingerers_sweep(http, UINT64_MAX);
    tls_release(http->certificate);
}
