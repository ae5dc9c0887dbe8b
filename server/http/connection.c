#include "server/http/connection.h"

#include "server/http/listener.h"
#include "server/http/socket_state.h"

#include <stdlib.h>

// A transfer must move 4 KiB a second, or a thousandth of the memory that it holds if that is more.
#define MIN_BYTES_PER_SECOND 4096
#define MAX_SECONDS_FOR_HELD 1000
// A client that was idle for less is probably about to send.
#define EVICT_IDLE_AFTER_MS 1000
#define EVICT_STALLED_AFTER_MS 3000
// The kernel doubles it. That carries about 2 GB a second to a peer that is near.
#define DIRECT_SEND_BUFFER (192 << 10)

static void open_connection(http_server *http, struct MHD_Connection *library, void **slot) {
    int socket = MHD_get_connection_info(library, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    connection *client = malloc(sizeof *client);
    *slot = client;
    if (!client) {
        shutdown(socket, SHUT_RDWR);
        return;
    }
    *client = (connection){.http = http, .library = library, .socket = socket};
    if (http->certificate) {
        client->certificate =
            tls_present(http->certificate,
                        MHD_get_connection_info(library, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session);
    }
    TAILQ_INSERT_TAIL(&http->connections, client, link);
    http->connection_count++;
    connection_enter(client, CONNECTION_IDLE);
}

void connection_on_event(void *data, struct MHD_Connection *library, void **slot,
                         enum MHD_ConnectionNotificationCode event) {
    http_server *http = data;
    connection *client = *slot;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        open_connection(http, library, slot);
    } else if (client) {
        if (client->must_linger) {
            linger(http, client->socket);
        }
        TAILQ_REMOVE(&http->connections, client, link);
        http->connection_count--;
        tls_release(client->certificate);
        free(client);
        *slot = NULL;
        listener_resume(http);
    }
}

void connection_enter(connection *client, connection_phase phase) {
    http_server *http = client->http;
    if (client->phase == CONNECTION_CLOSING) {
        return;
    }
    client->phase = phase;
    if (phase != CONNECTION_READING_HEADERS) {
        client->expires_ms = uv_now(http->loop) + http->settings->idle_timeout_ms;
    }
    if (phase == CONNECTION_IDLE) {
        client->held_bytes = client->moved_bytes = client->undelivered_bytes = 0;
        client->sends_directly = false;
        client->is_newly_idle = true;
        TAILQ_REMOVE(&http->connections, client, link);
        TAILQ_INSERT_TAIL(&http->connections, client, link);
    }
}

// libmicrohttpd then sees the end of the stream, and cleans up as for any client that left.
static void cut(connection *client, refusal reason) {
    http_server *http = client->http;
    if (client->phase == CONNECTION_REPLYING) {
        // Drops the unsent bytes, which the kernel would hold for minutes.
        setsockopt(client->socket, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
                   sizeof(struct linger));
    }
    shutdown(client->socket, SHUT_RDWR);
    client->phase = CONNECTION_CLOSING;
    client->must_linger = false;
    if (reason != NOT_REFUSED) {
        http->handler.refused(http->handler.data, reason);
    }
    http_wake(http);
}

static bool is_transferring(const connection *client) {
    return client->phase == CONNECTION_UPLOADING || client->phase == CONNECTION_REPLYING;
}

void connection_count_moved(connection *client, size_t bytes) {
    client->moved_bytes += bytes;
    client->http->moved_in_turn += bytes;
}

bool connection_try_direct_send(connection *client) {
    client->sends_directly =
        !client->http->settings->tls_cert && socket_peer_is_near(client->socket) &&
        setsockopt(client->socket, SOL_SOCKET, SO_SNDBUF, &(int){DIRECT_SEND_BUFFER}, sizeof(int)) == 0;
    client->acknowledged_bytes = client->sends_directly ? socket_acknowledged_bytes(client->socket) : 0;
    return client->sends_directly;
}

// libmicrohttpd misses a close that arrives together with data. It sees any later one.
static bool has_closed_unseen(const connection *client) {
    return socket_peer_has_closed(client->socket) && socket_unread_bytes(client->socket) == 0;
}

// The bytes that the client has sent or taken since the last sweep.
static uint64_t take_progress(connection *client) {
    if (client->sends_directly) {
        uint64_t before = client->acknowledged_bytes;
        client->acknowledged_bytes = TD_MAX(before, socket_acknowledged_bytes(client->socket));
        return client->acknowledged_bytes - before;
    }
    // The kernel takes megabytes of a reply at once, and a slow client's progress then shows only in its
    // queue.
    uint64_t undelivered =
        client->phase == CONNECTION_REPLYING ? socket_undelivered_bytes(client->socket) : 0;
    uint64_t offered = client->moved_bytes + client->undelivered_bytes;
    client->moved_bytes = 0;
    client->undelivered_bytes = undelivered;
    return offered - TD_MIN(offered, undelivered);
}

// Bytes buy time at the minimum rate, up to idle_timeout ahead.
static void sweep_transfer(connection *client, uint64_t now_ms) {
    uint64_t moved = take_progress(client);
    uint64_t rate = TD_MAX(MIN_BYTES_PER_SECOND, client->held_bytes / MAX_SECONDS_FOR_HELD);
    client->expires_ms =
        TD_MIN(client->expires_ms + moved * 1000 / rate, now_ms + client->http->settings->idle_timeout_ms);
    if (client->phase == CONNECTION_UPLOADING && moved == 0 && has_closed_unseen(client)) {
        cut(client, NOT_REFUSED);
    } else if (client->expires_ms < now_ms) {
        cut(client, REFUSED_SLOW_CLIENT);
    }
}

static void sweep_idle(connection *client, uint64_t now_ms) {
    if (client->expires_ms < now_ms || (client->is_newly_idle && has_closed_unseen(client))) {
        cut(client, NOT_REFUSED);
    }
    client->is_newly_idle = false;
}

void connections_sweep(http_server *http) {
    uint64_t now_ms = uv_now(http->loop);
    connection *client;
    TAILQ_FOREACH(client, &http->connections, link) {
        if (is_transferring(client)) {
            sweep_transfer(client, now_ms);
        } else if (client->phase == CONNECTION_IDLE) {
            sweep_idle(client, now_ms);
        } else if (client->phase == CONNECTION_READING_HEADERS && client->expires_ms < now_ms) {
            cut(client, REFUSED_SLOW_CLIENT);
        }
    }
}

static bool is_evictable(const connection *client, uint64_t now_ms) {
    uint64_t paid_until_ms = client->expires_ms - client->http->settings->idle_timeout_ms;
    if (client->phase <= CONNECTION_READING_HEADERS) {
        return paid_until_ms + EVICT_IDLE_AFTER_MS <= now_ms;
    }
    return is_transferring(client) && paid_until_ms + EVICT_STALLED_AFTER_MS <= now_ms;
}

void connections_evict_one(http_server *http) {
    connection *client;
    TAILQ_FOREACH(client, &http->connections, link) {
        if (is_evictable(client, uv_now(http->loop))) {
            cut(client, REFUSED_CONNECTIONS);
            return;
        }
    }
}

void http_close_idle(http_server *http) {
    connection *client;
    TAILQ_FOREACH(client, &http->connections, link) {
        if (client->phase == CONNECTION_IDLE && socket_unread_bytes(client->socket) == 0) {
            cut(client, NOT_REFUSED);
        }
    }
}
