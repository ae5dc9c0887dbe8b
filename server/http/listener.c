#include "server/http/listener.h"

#include "server/http/connection.h"
#include "server/log/log.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

// For the loop, the log, the token file and a lingering close.
#define SPARE_DESCRIPTORS 24
#define ACCEPTS_IN_A_ROW 64
// A Unix socket's buffer never grows, and by default holds less than one block of a reply.
#define UNIX_SEND_BUFFER (512 << 10)

// False when there is no connection to take, with errno set.
static bool accept_one(http_server *http, int listener) {
    struct sockaddr_storage peer = {0};
    socklen_t size = sizeof peer;
    int socket = accept4(listener, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket >= 0) {
        if (peer.ss_family == AF_UNIX) {
            setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &(int){UNIX_SEND_BUFFER}, sizeof(int));
        }
        // It closes the socket if it fails.
        MHD_add_connection(http->daemon, socket, (struct sockaddr *)&peer, size);
        http_wake(http);
    }
    return socket >= 0;
}

// New clients wait in the kernel's backlog until a connection closes or the next sweep.
static void pause_accepting(http_server *http, http_listener *listener) {
    uv_poll_stop(&listener->events);
    connections_evict_one(http);
}

static void on_clients(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    http_server *http = poll->data;
    size_t index = poll == &http->listeners[0].events ? 0 : 1;
    http_listener *listener = &http->listeners[index];
    if (http->connection_count >= http->max_connections) {
        pause_accepting(http, listener);
    }
    for (int i = 0; i < ACCEPTS_IN_A_ROW && http->connection_count < http->max_connections; i++) {
        if (!accept_one(http, listener->socket)) {
            if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
                pause_accepting(http, listener);
            }
            return;
        }
        http->last_to_accept = index;
    }
}

// The one that resumes first gets a connection that has come free, so that is the one that has waited longer.
void listener_resume(http_server *http) {
    for (size_t i = 0; i < http->listener_count; i++) {
        uv_poll_t *events = &http->listeners[(http->last_to_accept + 1 + i) % http->listener_count].events;
        if (!uv_is_active((uv_handle_t *)events)) {
            uv_poll_start(events, UV_READABLE, on_clients);
        }
    }
}

void listener_close(http_server *http) {
    socket_file_remove(&http->socket_file);
    for (size_t i = 0; i < http->listener_count; i++) {
        uv_poll_stop(&http->listeners[i].events);
        close(http->listeners[i].socket);
    }
    http->listener_count = 0;
}

void http_stop_accepting(http_server *http) {
    socket_file_remove(&http->socket_file);
    for (size_t i = 0; i < http->listener_count; i++) {
        for (int taken = 0; taken < SOMAXCONN && accept_one(http, http->listeners[i].socket); taken++) {
        }
    }
    listener_close(http);
}

// Each client may have a call to the model server under way, which takes a second descriptor.
static size_t fit_to_descriptors(const settings *config) {
    size_t wanted = config->max_connections;
    size_t each = config->upstream ? 2 : 1;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0) {
        return wanted;
    }
    struct rlimit raised = {TD_MAX(files.rlim_cur, TD_MIN(files.rlim_max, wanted * each + SPARE_DESCRIPTORS)),
                            files.rlim_max};
    size_t limit = setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : files.rlim_cur;
    size_t room = limit > SPARE_DESCRIPTORS + each ? (limit - SPARE_DESCRIPTORS) / each : 1;
    if (room < wanted) {
        log_message(LOG_LEVEL_WARN,
                    "the limit of %zu open files allows %zu connections, fewer than max_connections (%zu)",
                    limit, room, wanted);
    }
    return TD_MIN(room, wanted);
}

static int listen_at(const struct addrinfo *place) {
    int listener = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0) {
        return -1;
    }
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (place->ai_family == AF_INET6) {
        setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    }
    if (bind(listener, place->ai_addr, place->ai_addrlen) != 0 || listen(listener, SOMAXCONN) != 0) {
        int failure = errno;
        close(listener);
        errno = failure;
        return -1;
    }
    return listener;
}

static void describe_address(const settings *config, int listener, http_address *address) {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } bound = {.v6 = {0}};
    getsockname(listener, &bound.any, &(socklen_t){sizeof bound});
    bool is_v6 = bound.any.sa_family == AF_INET6;
    address->is_loopback = is_v6 ? IN6_IS_ADDR_LOOPBACK(&bound.v6.sin6_addr)
                                 : ntohl(bound.v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    bool needs_brackets = strchr(config->host, ':') != NULL;
    (void)snprintf(address->url, sizeof address->url, "%s://%s%s%s:%u", config->tls_cert ? "https" : "http",
                   needs_brackets ? "[" : "", config->host, needs_brackets ? "]" : "",
                   ntohs(is_v6 ? bound.v6.sin6_port : bound.v4.sin_port));
}

static bool add_listener(http_server *http, int socket, td_error *error) {
    http_listener *listener = &http->listeners[http->listener_count];
    int failure = uv_poll_init(http->loop, &listener->events, socket);
    if (failure) {
        td_error_set(error, TD_INTERNAL, "cannot watch for clients: %s", uv_strerror(failure));
        close(socket);
        return false;
    }
    listener->socket = socket;
    listener->events.data = http;
    http->listener_count++;
    return true;
}

static bool open_port(http_server *http, http_address *address, td_error *error) {
    const settings *config = http->settings;
    char port[8];
    (void)snprintf(port, sizeof port, "%u", (unsigned)config->port);
    struct addrinfo *places;
    int failure = getaddrinfo(config->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &places);
    if (failure) {
        td_error_set(error, TD_INVALID_ARGUMENT, "host: cannot resolve \"%s\": %s", config->host,
                     gai_strerror(failure));
        return false;
    }
    int listener = -1;
    for (const struct addrinfo *place = places; place && listener < 0; place = place->ai_next) {
        listener = listen_at(place);
    }
    failure = errno;
    freeaddrinfo(places);
    if (listener < 0) {
        td_error_set(error, TD_INTERNAL, "cannot listen on host %s, port %s: %s%s", config->host, port,
                     strerror(failure), failure == EADDRINUSE ? "; choose another with --port" : "");
        return false;
    }
    describe_address(config, listener, address);
    return add_listener(http, listener, error);
}

static bool open_socket_file(http_server *http, td_error *error) {
    int listener = socket_file_listen(&http->socket_file, http->settings->socket, error);
    return listener >= 0 && add_listener(http, listener, error);
}

bool listener_open(http_server *http, http_address *address, td_error *error) {
    if (!open_port(http, address, error) || (http->settings->socket && !open_socket_file(http, error))) {
        return false;
    }
    http->max_connections = fit_to_descriptors(http->settings);
    listener_resume(http);
    return true;
}
