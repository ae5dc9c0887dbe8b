// All the state of the loop thread, and its life from start to stop.
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include "server/api/metrics.h"
#include "server/api/tokens.h"
#include "server/catalogue/catalogue.h"
#include "server/http/http.h"

#define EXIT_USAGE 2

typedef enum {
    SERVING,
    // /readyz says 503, and all else goes on, while a balancer notices.
    ANNOUNCING_STOP,
    // No new connections. Requests that have begun are finished.
    DRAINING,
    // drain_timeout has passed: jobs are cancelled, and their errors get a moment to leave.
    CUTTING_OFF,
} server_phase;

typedef struct {
    settings settings;
    uv_loop_t loop;
    scheduler jobs;
    http_server http;
    catalogue served;
    // The replies to GET /v1/ops and GET /openapi.json, each made at its first use.
    char *ops_text;
    char *openapi_text;
    token_list tokens;
    bool is_on_loopback;
    metrics metrics;

    server_phase phase;
    uint64_t phase_began_ms;
    uv_signal_t signals[3];
    uv_timer_t stop_timer;
    uv_timer_t housekeeping_timer;
    uint64_t requests_at_housekeeping;
    size_t connections_at_housekeeping;
} server;

// Serves until a signal stops it, and returns the exit status.
int server_run(const settings *config);

// Watches SIGINT and SIGTERM, which drain and then stop the loop, and SIGHUP.
TD_CHECKED bool server_watch_signals(server *daemon);

// Asks a running daemon with these settings whether it is alive, and returns the exit status.
int health_check(const settings *config);

#endif
