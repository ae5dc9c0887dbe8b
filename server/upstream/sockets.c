// libcurl's sockets and its timer, on the event loop.
#include "server/upstream/client.h"

#include <stdlib.h>

typedef struct {
    uv_poll_t poll;
    upstream *client;
    curl_socket_t socket;
    int events;
} watcher;

static void advance(upstream *client, curl_socket_t socket, int ready) {
    int running;
    curl_multi_socket_action(client->multi, socket, ready, &running);
    transfers_collect(client);
}

// libcurl moves a bounded number of buffers for each event, so a large body takes turns with everything else.
static void on_ready(uv_poll_t *poll, int status, int events) {
    watcher *watching = poll->data;
    if (status < 0) {
        // libuv has stopped polling. By reading and writing, libcurl finds the cause, or a reply before it.
        events = watching->events;
        uv_poll_start(poll, events, on_ready);
    }
    advance(watching->client, watching->socket,
            (events & UV_READABLE ? CURL_CSELECT_IN : 0) | (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0));
}

static void on_timeout(uv_timer_t *timer) {
    advance(timer->data, CURL_SOCKET_TIMEOUT, 0);
    // libuv would run a timer that is due again at once, so a fast download would have the loop to itself.
    if (uv_is_active((uv_handle_t *)timer) && uv_timer_get_due_in(timer) == 0) {
        uv_timer_start(timer, on_timeout, 1, 0);
    }
}

static watcher *new_watcher(upstream *client, curl_socket_t socket) {
    watcher *watching = malloc(sizeof *watching);
    if (!watching || uv_poll_init_socket(client->loop, &watching->poll, socket) != 0) {
        free(watching);
        return NULL;
    }
    watching->poll.data = watching;
    watching->client = client;
    watching->socket = socket;
    curl_multi_assign(client->multi, socket, watching);
    return watching;
}

static void free_watcher(uv_handle_t *poll) {
    free(poll->data);
}

// A socket that cannot be watched leaves its call to the deadline. An error from here would end all calls.
static int watch_socket(CURL *handle, curl_socket_t socket, int wanted, void *client, void *assigned) {
    (void)handle;
    if (wanted == CURL_POLL_REMOVE) {
        if (assigned) {
            uv_close(assigned, free_watcher);
        }
        return 0;
    }
    watcher *watching = assigned ? assigned : new_watcher(client, socket);
    if (watching) {
        watching->events =
            (wanted & CURL_POLL_IN ? UV_READABLE : 0) | (wanted & CURL_POLL_OUT ? UV_WRITABLE : 0);
        uv_poll_start(&watching->poll, watching->events, on_ready);
    }
    return 0;
}

static int set_timer(CURLM *multi, long ms, void *timer) {
    (void)multi;
    if (ms < 0) {
        uv_timer_stop(timer);
    } else {
        uv_timer_start(timer, on_timeout, (uint64_t)ms, 0);
    }
    return 0;
}

void sockets_attach(upstream *client) {
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, &client->timer);
}
