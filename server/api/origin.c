#include "server/api/origin.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

#define HTTP "http://"
#define HTTPS "https://"

static bool has_scheme(const char *origin, const char *scheme) {
    return strncasecmp(origin, scheme, strlen(scheme)) == 0;
}

static size_t length_without(const char *text, const char *ending) {
    size_t length = strlen(text);
    size_t cut = strlen(ending);
    return length >= cut && strcmp(text + length - cut, ending) == 0 ? length - cut : length;
}

// Letter case does not count, nor does the port that the origin's scheme implies.
static bool is_same_place(const char *origin, const char *one, const char *other) {
    const char *plain_port = has_scheme(origin, HTTP) ? ":80" : "";
    const char *default_port = has_scheme(origin, HTTPS) ? ":443" : plain_port;
    size_t length = length_without(one, default_port);
    return length == length_without(other, default_port) && strncasecmp(one, other, length) == 0;
}

bool origin_is_allowed(const char *cors_origin, const char *origin) {
    return cors_origin && (strcmp(cors_origin, "*") == 0 || is_same_place(origin, origin, cors_origin));
}

// Its host and port, or NULL where no page of the daemon has that scheme. A proxy may end TLS, so https is
// possible for any daemon.
static const char *authority_of(const char *origin, bool has_tls) {
    if (has_scheme(origin, HTTPS)) {
        return origin + strlen(HTTPS);
    }
    return has_scheme(origin, HTTP) && !has_tls ? origin + strlen(HTTP) : NULL;
}

static bool is_localhost_or_address(const char *host) {
    bool is_v6 = host[0] == '[';
    char name[INET6_ADDRSTRLEN] = "";
    size_t length = strcspn(host + is_v6, is_v6 ? "]" : ":");
    if (length >= sizeof name) {
        return false;
    }
    memcpy(name, host + is_v6, length);
    struct in6_addr address;
    return strcasecmp(name, "localhost") == 0 || inet_pton(is_v6 ? AF_INET6 : AF_INET, name, &address) == 1;
}

typedef enum { PAGE_OWN, PAGE_FOREIGN, PAGE_MAYBE_REBOUND } page_kind;

static page_kind classify_page(const server *daemon, const request *incoming, const char *origin) {
    // No page can forge this header, and it holds behind a proxy that rewrites Host. Browsers send it only to
    // https and to localhost, neither of which DNS rebinding can pose as.
    const char *site = request_header(incoming, "Sec-Fetch-Site");
    if (site) {
        return strcmp(site, "same-origin") == 0 ? PAGE_OWN : PAGE_FOREIGN;
    }
    const char *host = request_header(incoming, "Host");
    const char *authority = authority_of(origin, daemon->settings.tls_cert != NULL);
    if (!host || !authority || !is_same_place(origin, authority, host)) {
        return PAGE_FOREIGN;
    }
    // Anyone can point a name of theirs at loopback, and its page then matches Host too.
    bool relies_on_loopback = daemon->is_on_loopback && !daemon->settings.token_file;
    return relies_on_loopback && !is_localhost_or_address(host) ? PAGE_MAYBE_REBOUND : PAGE_OWN;
}

bool check_origin(const server *daemon, request *incoming) {
    const char *origin = strcmp(incoming->method, "POST") == 0 ? request_header(incoming, "Origin") : NULL;
    if (!origin || origin_is_allowed(daemon->settings.cors_origin, origin)) {
        return true;
    }
    if (strcmp(origin, "null") == 0) {
        request_fail(
            incoming, TD_FORBIDDEN,
            "a page with the origin \"null\", such as a local file or a sandboxed frame, may not send "
            "work; serve the page over HTTP, and give its origin to --cors-origin");
        return false;
    }
    page_kind page = classify_page(daemon, incoming, origin);
    if (page == PAGE_FOREIGN) {
        request_fail(incoming, TD_FORBIDDEN,
                     "pages of the origin \"%.200s\" may not send work; to let them, give that origin to "
                     "--cors-origin",
                     origin);
    } else if (page == PAGE_MAYBE_REBOUND) {
        request_fail(incoming, TD_FORBIDDEN,
                     "pages of the origin \"%.200s\" may not send work, since anyone can point a name at "
                     "loopback; open the page at localhost or an address, give that origin to --cors-origin, "
                     "or set --token-file",
                     origin);
    }
    return page == PAGE_OWN;
}
