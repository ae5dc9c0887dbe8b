// The certificate and its key. Each connection keeps the pair with which it began, so SIGHUP can replace it.
#ifndef SERVER_HTTP_TLS_H
#define SERVER_HTTP_TLS_H

#include "server/settings/settings.h"

#include <gnutls/gnutls.h>

typedef struct tls_certificate tls_certificate;

// Replaces `*current`, which may be NULL, by the files that the settings name. On failure it stays.
TD_CHECKED bool tls_load(tls_certificate **current, const settings *config, td_error *error);

// Has the session present it. Gives a reference for the session's lifetime, or NULL on failure.
tls_certificate *tls_present(tls_certificate *certificate, gnutls_session_t session);

// NULL is fine.
void tls_release(tls_certificate *certificate);

#endif
