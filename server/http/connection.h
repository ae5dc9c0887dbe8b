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
    // The job has its own deadline, and a wait for memory its own limit.
    CONNECTION_WAITING,
    CONNECTION_CLOSING,
} connection_phase;

typedef struct connection {
    TAILQ_ENTRY(connection) link;
    http_server *http;
    struct MHD_Connection *library;
    int socket;
    tls_certificate *certificate;
    connection_phase phase;
    uint64_t expires_ms;
    // Bytes of bodies that were received, or handed to libmicrohttpd, since the last sweep.
    uint64_t moved_bytes;
    // What the kernel had yet to deliver at the last sweep.
    uint64_t undelivered_bytes;
    // In place of those two, for a reply that is sent directly: the kernel's count at the last sweep.
    bool sends_directly;
    uint64_t acknowledged_bytes;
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

// Counts bytes of a body, in either direction, toward the connection's rate and the loop's turn.
void connection_count_moved(connection *client, size_t bytes);

// Whether a large reply may go to libmicrohttpd whole, which saves a copy. The library sends for as long as
// the socket takes bytes, so this needs a small send buffer, and that would slow a distant client.
bool connection_try_direct_send(connection *client);

// Closes those whose time is up.
void connections_sweep(http_server *http);

// Makes way for a new client by closing the oldest connection that is idle or stalled.
void connections_evict_one(http_server *http);

// Closing a socket with unread input resets it, and a client that sends all before it reads would lose the
// reply. So a copy of the socket stays open for a while, and its input is thrown away.
void linger(http_server *http, int socket);
void lingerers_sweep(http_server *http, uint64_t now_ms);

#endif
