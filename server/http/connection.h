// A connection's clock. libmicrohttpd's own timeout counts inactivity alone, which a trickle defeats.
#ifndef SERVER_HTTP_CONNECTION_H
#define SERVER_HTTP_CONNECTION_H

#include "server/http/http.h"

#include <microhttpd.h>

typedef enum {
    // The two together must end within idle_timeout.
    CONNECTION_IDLE,
    CONNECTION_READING_HEADERS,
    // These must keep a minimum rate.
    CONNECTION_UPLOADING,
    CONNECTION_REPLYING,
    // The job has its own deadline.
    CONNECTION_WAITING,
    CONNECTION_CLOSING,
} connection_phase;

typedef struct connection {
    TAILQ_ENTRY(connection) link;
    http_server *http;
    struct MHD_Connection *library;
    int socket;
    connection_phase phase;
    uint64_t expires_ms;
    // The socket's count of bytes moved, when it last earned time.
    uint64_t credited_bytes;
    // The memory that a slow client keeps from the others.
    size_t held_bytes;
    // No sweep has looked at it since it fell idle.
    bool is_newly_idle;
    // The client may still be sending a body that was refused.
    bool must_linger;
} connection;

void connection_on_event(void *data, struct MHD_Connection *library, void **slot,
                         enum MHD_ConnectionNotificationCode event);

void connection_enter(connection *client, connection_phase phase);

// Closes those whose time is up.
void connections_sweep(http_server *http);

// Makes way for a new client by closing the oldest connection that is idle or stalled.
void connections_evict_one(http_server *http);

// Closing a socket with unread input resets it, and a client that sends all before it reads would lose the
// reply. So a copy of the socket stays open for a while, and its input is thrown away.
void linger(http_server *http, int socket);
void lingerers_sweep(http_server *http, uint64_t now_ms);

#endif
