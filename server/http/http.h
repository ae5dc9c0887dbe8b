// libmicrohttpd on the libuv loop. It moves bytes, and leaves their meaning to the handler.
#ifndef SERVER_HTTP_HTTP_H
#define SERVER_HTTP_HTTP_H

#include "server/http/socket_file.h"
#include "server/http/tls.h"
#include "server/jobs/scheduler.h"

typedef struct request request;

typedef struct {
    // The headers have arrived. It must answer the request, fail it or start its job.
    void (*begin)(void *data, request *incoming);
    // The request's job is over and its reply is about to be sent. This is the last chance to add headers.
    void (*replying)(request *answered);
    // The reply has been sent, or the client is gone.
    void (*finished)(void *data, request *done);
    void (*refused)(void *data, refusal reason);
    void *data;
    // The size of `handler_state` in each request.
    size_t state_size;
} http_handler;

typedef struct {
    int socket;
    uv_poll_t events;
} http_listener;

typedef struct {
    uv_loop_t *loop;
    const settings *settings;
    scheduler *jobs;
    http_handler handler;

    struct MHD_Daemon *daemon;
    // What new connections present. NULL without TLS.
    tls_certificate *certificate;
    uv_poll_t daemon_events;
    // Active while libmicrohttpd has work that no event will announce. It keeps the loop from blocking.
    uv_idle_t pending;
    uv_check_t runner;
    // Bytes of bodies, in both directions, since finished jobs last had their turn.
    size_t moved_in_turn;
    // Requests that wait for their jobs without being suspended.
    size_t polled_count;
    uv_timer_t sweeper;

    // The port's, then the Unix socket's. There are none once they are closed.
    http_listener listeners[2];
    size_t listener_count, last_to_accept;
    socket_file socket_file;
    // Of both lists together.
    size_t connection_count;
    size_t max_connections;
    // The longest idle comes first.
    TAILQ_HEAD(, connection) connections;
    TAILQ_HEAD(, lingerer) lingerers;

    // Replies ask their clients to close.
    bool is_closing;
    uint32_t request_id_prefix;
    uint64_t request_count;
} http_server;

typedef struct {
    char url[320];
    bool is_loopback;
} http_address;

// What the scheduler must call for the jobs that requests start.
extern const job_events http_job_events;

// The first four fields are set and the rest zeroed. A wrong setting is TD_INVALID_ARGUMENT.
TD_CHECKED bool http_start(http_server *http, http_address *address, td_error *error);

// Takes the connections that wait to be accepted, and no more after them.
void http_stop_accepting(http_server *http);

// Closes the connections on which no request has begun.
void http_close_idle(http_server *http);

// No job may be waiting or running. It is safe after a failed start. The caller closes the loop's handles.
void http_stop(http_server *http);

// Has libmicrohttpd run before the loop blocks again.
void http_wake(http_server *http);

#endif
