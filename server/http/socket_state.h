// What the kernel knows of a socket. It stands alone because <linux/tcp.h> clashes with libuv's headers.
// A count is 0 where the kernel does not keep it.
#ifndef SERVER_HTTP_SOCKET_STATE_H
#define SERVER_HTTP_SOCKET_STATE_H

#include <stdbool.h>
#include <stdint.h>

uint64_t socket_unread_bytes(int socket);
uint64_t socket_undelivered_bytes(int socket);

// Since the connection began.
uint64_t socket_acknowledged_bytes(int socket);

bool socket_peer_has_closed(int socket);

// Whether the round trip is as short as on loopback or in one rack, and acknowledged bytes are counted.
// That is false on a Unix socket and under gVisor.
bool socket_peer_is_near(int socket);

#endif
