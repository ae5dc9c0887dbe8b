// --health-check: a container that holds nothing but the daemon has no curl to probe it with.
#include "server/server.h"

#include <gnutls/gnutls.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TIMEOUT_SECONDS 3

static const char probe[] = "GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
static const char healthy[] = "HTTP/1.1 200";

static const char *reachable_host(const char *host) {
    if (strcmp(host, "0.0.0.0") == 0) {
        return "127.0.0.1";
    }
    return strcmp(host, "::") == 0 ? "::1" : host;
}

static int connect_to(const char *host, const char *port) {
    struct addrinfo *places;
    if (getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &places) != 0) {
        return -1;
    }
    int connected = -1;
    for (const struct addrinfo *place = places; place && connected < 0; place = place->ai_next) {
        connected = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (connected < 0) {
            continue;
        }
        struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};
        setsockopt(connected, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
        setsockopt(connected, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
        if (connect(connected, place->ai_addr, place->ai_addrlen) != 0) {
            close(connected);
            connected = -1;
        }
    }
    freeaddrinfo(places);
    return connected;
}

static bool exchange_plain(int connected, char *answer, size_t size) {
    return send(connected, probe, strlen(probe), 0) > 0 && recv(connected, answer, size, MSG_WAITALL) > 0;
}

// The certificate is not checked: it names the service, not loopback, and the probe carries no secret.
static bool exchange_tls(int connected, char *answer, size_t size) {
    gnutls_certificate_credentials_t credentials;
    if (gnutls_certificate_allocate_credentials(&credentials) < 0) {
        return false;
    }
    gnutls_session_t session;
    ssize_t received = 0;
    if (gnutls_init(&session, GNUTLS_CLIENT | GNUTLS_NO_TICKETS) >= 0) {
        gnutls_transport_set_int(session, connected);
        if (gnutls_set_default_priority(session) >= 0 &&
            gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, credentials) >= 0 &&
            gnutls_handshake(session) >= 0 && gnutls_record_send(session, probe, strlen(probe)) > 0) {
            received = gnutls_record_recv(session, answer, size);
        }
        gnutls_deinit(session);
    }
    gnutls_certificate_free_credentials(credentials);
    return received > 0;
}

int health_check(const settings *config) {
    const char *host = reachable_host(config->host);
    char port[8];
    (void)snprintf(port, sizeof port, "%u", (unsigned)config->port);
    char answer[sizeof healthy] = {0};
    int connected = connect_to(host, port);
    bool answered = connected >= 0 &&
                    (config->tls_cert ? exchange_tls : exchange_plain)(connected, answer, sizeof answer - 1);
    if (connected >= 0) {
        close(connected);
    }
    if (answered && strcmp(answer, healthy) == 0) {
        return EXIT_SUCCESS;
    }
    (void)fprintf(stderr, "tensord: no healthy daemon at host %s, port %s\n", host, port);
    return EXIT_FAILURE;
}
