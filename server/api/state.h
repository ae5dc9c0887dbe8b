// What the routes see of the daemon. It belongs to the loop thread.
#ifndef SERVER_API_STATE_H
#define SERVER_API_STATE_H

#include "server/api/metrics.h"
#include "server/api/tokens.h"
#include "server/catalogue/reloader.h"
#include "server/http/http.h"
#include "server/upstream/upstream.h"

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
    scheduler jobs;
    http_server http;
    reloader folder;
    // NULL with no setting `upstream`.
    upstream *upstream;
    token_list tokens;
    bool is_on_loopback;
    metrics metrics;
    server_phase phase;
} server;

#endif
