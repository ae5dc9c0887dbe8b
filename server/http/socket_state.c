#include "server/http/socket_state.h"

#include <netinet/in.h>

#include <linux/sockios.h>
#include <linux/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>

#define NEAR_MICROSECONDS 200

static uint64_t queue_length(int socket, unsigned long queue) {
    int bytes = 0;
    ioctl(socket, queue, &bytes);
    return (uint64_t)bytes;
}

uint64_t socket_unread_bytes(int socket) {
    return queue_length(socket, SIOCINQ);
}

uint64_t socket_undelivered_bytes(int socket) {
    return queue_length(socket, SIOCOUTQ);
}

static struct tcp_info tcp_info_of(int socket) {
    struct tcp_info info = {0};
    getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    return info;
}

uint64_t socket_acknowledged_bytes(int socket) {
    return tcp_info_of(socket).tcpi_bytes_acked;
}

bool socket_peer_has_closed(int socket) {
    return poll(&(struct pollfd){.fd = socket, .events = POLLRDHUP}, 1, 0) == 1;
}

// A request has arrived, so a kernel that counts bytes has counted some.
bool socket_peer_is_near(int socket) {
    struct tcp_info info = tcp_info_of(socket);
    return info.tcpi_bytes_received > 0 && info.tcpi_min_rtt <= NEAR_MICROSECONDS;
}
