// What the files of this folder share.
#ifndef SERVER_UPSTREAM_CLIENT_H
#define SERVER_UPSTREAM_CLIENT_H

#include "server/upstream/upstream.h"

#include <curl/curl.h>

#define MAX_IDLE_HANDLES 64

struct upstream {
    uv_loop_t *loop;
    const settings *config;
    CURLM *multi;
    uv_timer_t timer;
    // With no final slash.
    char *base_url;
    // NULL for none.
    char *token;
    CURL *idle_handles[MAX_IDLE_HANDLES];
    size_t idle_count;
};

// Lets the loop drive `multi`.
void sockets_attach(upstream *client);

// A handle with the options that all calls share, or NULL.
CURL *handle_take(upstream *client);
void handle_give_back(upstream *client, CURL *handle);

// Calls `done` for each call that has ended.
void transfers_collect(upstream *client);

#endif
