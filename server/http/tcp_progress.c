#include "server/http/tcp_progress.h"

#include <netinet/in.h>

#include <linux/tcp.h>
#include <sys/ioctl.h>

#define STATE_ESTABLISHED 1

tcp_progress tcp_progress_of(int socket) {
    struct tcp_info info = {.tcpi_state = STATE_ESTABLISHED};
    int unread = 0;
    getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    ioctl(socket, FIONREAD, &unread);
    return (tcp_progress){info.tcpi_bytes_acked + info.tcpi_bytes_received,
                          info.tcpi_state != STATE_ESTABLISHED, unread > 0};
}
