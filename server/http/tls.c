#include "server/http/tls.h"

#include "server/text/read_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct tls_certificate {
    gnutls_certificate_credentials_t credentials;
    size_t references;
};

static bool read_pem(const char *setting, const char *path, gnutls_datum_t *pem, td_error *error) {
    size_t size = 0;
    char *text = read_file(path, &size);
    if (!text) {
        td_error_set(error, TD_INVALID_ARGUMENT, "%s: cannot read %s: %s", setting, path, strerror(errno));
    }
    *pem = (gnutls_datum_t){(unsigned char *)text, (unsigned)size};
    return text != NULL;
}

static bool read_pair(gnutls_certificate_credentials_t credentials, const settings *config, td_error *error) {
    gnutls_datum_t chain = {0};
    gnutls_datum_t key = {0};
    bool is_read = read_pem("tls_cert", config->tls_cert, &chain, error) &&
                   read_pem("tls_key", config->tls_key, &key, error);
    int status =
        is_read ? gnutls_certificate_set_x509_key_mem(credentials, &chain, &key, GNUTLS_X509_FMT_PEM) : 0;
    if (status < 0) {
        td_error_set(error, TD_INVALID_ARGUMENT,
                     "tls_cert %s and tls_key %s are not a PEM certificate and its unencrypted key (%s)",
                     config->tls_cert, config->tls_key, gnutls_strerror(status));
    }
    free(chain.data);
    free(key.data);
    return is_read && status >= 0;
}

bool tls_load(tls_certificate **current, const settings *config, td_error *error) {
    tls_certificate *loaded = malloc(sizeof *loaded);
    if (!loaded || gnutls_certificate_allocate_credentials(&loaded->credentials) < 0) {
        td_error_set(error, TD_INTERNAL, "tls_cert: the system has no memory for it");
        free(loaded);
        return false;
    }
    loaded->references = 1;
    if (!read_pair(loaded->credentials, config, error)) {
        tls_release(loaded);
        return false;
    }
    tls_release(*current);
    *current = loaded;
    return true;
}

tls_certificate *tls_present(tls_certificate *certificate, gnutls_session_t session) {
    if (gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, certificate->credentials) < 0) {
        return NULL;
    }
    certificate->references++;
    return certificate;
}

void tls_release(tls_certificate *certificate) {
    if (certificate && --certificate->references == 0) {
        gnutls_certificate_free_credentials(certificate->credentials);
        free(certificate);
    }
}
