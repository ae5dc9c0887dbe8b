// Checks an https server's certificate. libcurl would load all authorities again for each connection, which
// holds up the loop and takes megabytes each time. Here they are loaded once, and all connections share them.
#include "server/upstream/client.h"

#include <gnutls/x509.h>
#include <string.h>

bool trust_load(upstream *client, td_error *error) {
    const char *path = client->config->upstream_ca;
    const char *library = curl_version_info(CURLVERSION_NOW)->ssl_version;
    if (!library || strncmp(library, "GnuTLS", strlen("GnuTLS")) != 0) {
        td_error_set(error, TD_INVALID_ARGUMENT, "upstream: https needs a libcurl that is built with GnuTLS");
        return false;
    }
    int count = gnutls_certificate_allocate_credentials(&client->authorities);
    if (count == 0) {
        count = path ? gnutls_certificate_set_x509_trust_file(client->authorities, path, GNUTLS_X509_FMT_PEM)
                     : gnutls_certificate_set_x509_system_trust(client->authorities);
    }
    if (count <= 0 && path) {
        td_error_set(error, TD_INVALID_ARGUMENT, "upstream_ca: cannot read a PEM certificate from %s", path);
    } else if (count <= 0) {
        td_error_set(error, TD_INVALID_ARGUMENT,
                     "upstream is https, but the system has no certificates to trust; set upstream_ca");
    }
    return count > 0;
}

static bool verify(const upstream *client, gnutls_session_t session, td_error *error) {
    gnutls_typed_vdata_st wanted[] = {
        {GNUTLS_DT_DNS_HOSTNAME, (unsigned char *)client->host, 0},
        {GNUTLS_DT_KEY_PURPOSE_OID, (unsigned char *)GNUTLS_KP_TLS_WWW_SERVER, 0},
    };
    unsigned faults = 0;
    if (gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, client->authorities) == 0 &&
        gnutls_certificate_verify_peers(session, wanted, TD_COUNT(wanted), &faults) == 0 && faults == 0) {
        return true;
    }
    td_error_set(error, TD_UPSTREAM_FAILED, "the model server's certificate %s",
                 faults & GNUTLS_CERT_SIGNER_NOT_FOUND   ? "is not from a trusted authority; see upstream_ca"
                 : faults & GNUTLS_CERT_UNEXPECTED_OWNER ? "is for another host"
                 : faults & GNUTLS_CERT_EXPIRED          ? "has expired"
                                                         : "is not valid");
    return false;
}

// A session keeps the shared authorities only if it passes, so they mark a connection that has been checked.
bool trust_check(const upstream *client, CURL *handle, td_error *error) {
    const struct curl_tlssessioninfo *tls = NULL;
    void *earlier = NULL;
    if (curl_easy_getinfo(handle, CURLINFO_TLS_SSL_PTR, &tls) != CURLE_OK || !tls->internals ||
        gnutls_credentials_get(tls->internals, GNUTLS_CRD_CERTIFICATE, &earlier) != 0) {
        td_error_set(error, TD_INTERNAL, "the connection to the model server has no TLS session");
        return false;
    }
    if (earlier == client->authorities || verify(client, tls->internals, error)) {
        return true;
    }
    gnutls_credentials_set(tls->internals, GNUTLS_CRD_CERTIFICATE, earlier);
    return false;
}
