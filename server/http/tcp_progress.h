// What the kernel knows of a socket. It stands alone because <linux/tcp.h> clashes with libuv's headers.
#ifndef SERVER_HTTP_TCP_PROGRESS_H
#define SERVER_HTTP_TCP_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    // Received from the peer or acknowledged by it, since the connection began.
    uint64_t bytes_moved;
    bool peer_closed;
    bool has_unread_input;
} tcp_progress;

tcp_progress tcp_progress_of(int socket);

#endif
