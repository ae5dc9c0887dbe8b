// What the files of this folder share.
#ifndef SERVER_UPSTREAM_CLIENT_H
#define SERVER_UPSTREAM_CLIENT_H

#include "server/upstream/upstream.h"

#include <curl/curl.h>
#include <gnutls/gnutls.h>

#define MAX_IDLE_HANDLES 64

struct upstream {
    uv_loop_t *loop;
    const settings *config;
    CURLM *multi;
    uv_timer_t timer;
    // With no final slash.
    char *base_url;
    // As a certificate names it.
    char *host;
    // NULL for plain http.
    gnutls_certificate_credentials_t authorities;
    // NULL for none.
    char *token;
    // Name lookups whose calls were dropped, and when the count began.
    size_t abandoned_lookups;
    uint64_t counting_since_ms;
    CURL *idle_handles[MAX_IDLE_HANDLES];
    size_t idle_count;
};

// Lets the loop drive `multi`.
void sockets_attach(upstream *client);

// A handle with the options that all calls share, or NULL.
CURL *handle_take(upstream *client);
void handle_give_back(upstream *client, CURL *handle);

TD_CHECKED bool trust_load(upstream *client, td_error *error);

// For a handle that is connected, before it sends a byte of its request.
TD_CHECKED bool trust_check(const upstream *client, CURL *handle, td_error *error);

// Calls `done` for each call that has ended.
void transfers_collect(upstream *client);

#endif
