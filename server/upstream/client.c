// The client's start and stop, and the options that all calls share.
#include "server/upstream/client.h"

#include "server/version.h"

#include <stdlib.h>
#include <string.h>

#define MAX_KEPT_CONNECTIONS 512L
#define CONNECT_TIMEOUT_MS 10000L

static bool set_shared_options(CURL *handle) {
    // An empty proxy overrules the environment. Redirects, cookies and .netrc are off unless asked for.
    return !curl_easy_setopt(handle, CURLOPT_PROXY, "") &&
           !curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https") &&
           !curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) &&
           !curl_easy_setopt(handle, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2) &&
           !curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L) &&
           !curl_easy_setopt(handle, CURLOPT_USERAGENT, "tensord/" TENSORD_VERSION) &&
           !curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS) &&
           !curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L) &&
           !curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L) &&
           // Without it, dropping a call waits for the thread that is resolving the host's name.
           !curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L) &&
           // trust_check verifies the certificate in libcurl's place, after a full handshake.
           !curl_easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, 0L) &&
           !curl_easy_setopt(handle, CURLOPT_SSL_SESSIONID_CACHE, 0L) &&
           !curl_easy_setopt(handle, CURLOPT_CAINFO, NULL) && !curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
}

CURL *handle_take(upstream *client) {
    if (client->idle_count > 0) {
        return client->idle_handles[--client->idle_count];
    }
    CURL *handle = curl_easy_init();
    if (handle && !set_shared_options(handle)) {
        curl_easy_cleanup(handle);
        return NULL;
    }
    return handle;
}

void handle_give_back(upstream *client, CURL *handle) {
    if (client->idle_count < MAX_IDLE_HANDLES) {
        client->idle_handles[client->idle_count++] = handle;
    } else {
        curl_easy_cleanup(handle);
    }
}

static bool read_base_url(upstream *client, td_error *error) {
    CURLU *url = curl_url();
    CURLUcode fault =
        url ? curl_url_set(url, CURLUPART_URL, client->config->upstream, 0) : CURLUE_OUT_OF_MEMORY;
    fault = fault ? fault : curl_url_get(url, CURLUPART_URL, &client->base_url, 0);
    fault = fault ? fault : curl_url_get(url, CURLUPART_HOST, &client->host, 0);
    curl_url_cleanup(url);
    if (fault) {
        td_error_set(error, TD_INVALID_ARGUMENT, "upstream is no URL: %s", curl_url_strerror(fault));
        return false;
    }
    for (char *end = strchr(client->base_url, '\0'); end[-1] == '/';) {
        *--end = '\0';
    }
    if (client->host[0] == '[') {
        size_t length = strlen(client->host) - 2;
        memmove(client->host, client->host + 1, length);
        client->host[length] = '\0';
    }
    // A final dot spares the resolver its search list, but no certificate has one.
    char *dot = strrchr(client->host, '.');
    if (dot && !dot[1]) {
        *dot = '\0';
    }
    return true;
}

upstream *upstream_start(uv_loop_t *loop, const settings *config, td_error *error) {
    upstream *client = calloc(1, sizeof *client);
    if (!client || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        td_error_set(error, TD_INTERNAL, "upstream: libcurl did not start");
        free(client);
        return NULL;
    }
    *client = (upstream){.loop = loop, .config = config, .multi = curl_multi_init()};
    uv_timer_init(loop, &client->timer);
    client->timer.data = client;
    if (!client->multi || !read_base_url(client, error) ||
        (strncmp(client->base_url, "http:", strlen("http:")) != 0 && !trust_load(client, error))) {
        td_error_set(error, TD_INTERNAL, "upstream: libcurl did not start");
        upstream_stop(client);
        return NULL;
    }
    curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, MAX_KEPT_CONNECTIONS);
    sockets_attach(client);
    return client;
}

bool upstream_set_token(upstream *client, const char *token, td_error *error) {
    char *copy = strdup(token);
    if (!copy) {
        td_error_set(error, TD_INTERNAL, "upstream_token_file: the system has no memory for the token");
        return false;
    }
    free(client->token);
    client->token = copy;
    return true;
}

static void free_client(uv_handle_t *timer) {
    free(timer->data);
}

void upstream_stop(upstream *client) {
    if (!client) {
        return;
    }
    while (client->idle_count > 0) {
        curl_easy_cleanup(client->idle_handles[--client->idle_count]);
    }
    curl_multi_cleanup(client->multi);
    curl_free(client->base_url);
    curl_free(client->host);
    curl_global_cleanup();
    if (client->authorities) {
        gnutls_certificate_free_credentials(client->authorities);
    }
    free(client->token);
    uv_close((uv_handle_t *)&client->timer, free_client);
}
