#include "server/http/connection.h"
#include "server/http/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_SILENCE_MS 2000
#define MAX_LINGER_MS 30000

typedef struct lingerer {
    uv_poll_t events;
    TAILQ_ENTRY(lingerer) link;
    http_server *http;
    int socket;
    uint64_t began_ms;
    uint64_t heard_ms;
} lingerer;

static void on_closed(uv_handle_t *handle) {
    free(handle->data);
}

static void end(lingerer *rest) {
    TAILQ_REMOVE(&rest->http->lingerers, rest, link);
    rest->http->connection_count--;
    uv_close((uv_handle_t *)&rest->events, on_closed);
    close(rest->socket);
    listener_resume(rest->http);
}

static void on_input(uv_poll_t *poll, int status, int events) {
    (void)events;
    // With MSG_TRUNC, TCP drops the bytes without writing them here. A Unix socket does write them.
    static char nowhere[1 << 20];
    lingerer *rest = poll->data;
    ssize_t dropped = recv(rest->socket, nowhere, sizeof nowhere, MSG_TRUNC);
    rest->heard_ms = uv_now(poll->loop);
    if (status < 0 || dropped == 0 || (dropped < 0 && errno != EAGAIN && errno != EINTR)) {
        end(rest);
    }
}

void linger(http_server *http, int socket) {
    int copy = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) {
        return;
    }
    lingerer *rest = malloc(sizeof *rest);
    if (!rest || uv_poll_init(http->loop, &rest->events, copy) != 0) {
        free(rest);
        close(copy);
        return;
    }
    shutdown(copy, SHUT_WR);
    rest->events.data = rest;
    rest->http = http;
    rest->socket = copy;
    rest->began_ms = rest->heard_ms = uv_now(http->loop);
    TAILQ_INSERT_TAIL(&http->lingerers, rest, link);
    http->connection_count++;
    uv_poll_start(&rest->events, UV_READABLE, on_input);
}

void lingerers_sweep(http_server *http, uint64_t now_ms) {
    for (lingerer *rest = TAILQ_FIRST(&http->lingerers), *next; rest; rest = next) {
        next = TAILQ_NEXT(rest, link);
        if (now_ms - rest->heard_ms > MAX_SILENCE_MS || now_ms - rest->began_ms > MAX_LINGER_MS) {
            end(rest);
        }
    }
}
