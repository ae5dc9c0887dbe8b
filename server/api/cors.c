#include "server/api/routes.h"

#include <string.h>
#include <strings.h>

static bool is_listed(const char *list, const char *origin) {
    for (const char *at = list + strspn(list, ", "); *at; at += strspn(at, ", ")) {
        size_t length = strcspn(at, ", ");
        // An origin has no final slash, but one copied from an address bar does.
        size_t compared = length - (at[length - 1] == '/');
        if (strlen(origin) == compared && strncasecmp(at, origin, compared) == 0) {
            return true;
        }
        at += length;
    }
    return false;
}

void cors_add_headers(const char *allowed_origins, request *incoming) {
    if (!allowed_origins) {
        return;
    }
    const char *origin = "*";
    if (strcmp(allowed_origins, "*") != 0) {
        request_add_header(incoming, "Vary", "Origin");
        origin = request_header(incoming, "Origin");
        if (!origin || !is_listed(allowed_origins, origin)) {
            return;
        }
    }
    request_add_header(incoming, "Access-Control-Allow-Origin", origin);
    if (strcmp(incoming->method, "OPTIONS") != 0) {
        request_add_header(incoming, "Access-Control-Expose-Headers",
                           "X-Request-Id, Server-Timing, Retry-After, Tensor-Dtype, Tensor-Shape");
        return;
    }
    request_add_header(incoming, "Access-Control-Allow-Methods", "GET, HEAD, POST, OPTIONS");
    request_add_header(incoming, "Access-Control-Max-Age", "7200");
#define X(constant, name) ", " name
    request_add_header(incoming, "Access-Control-Allow-Headers",
                       "Authorization, X-Request-Id" CALL_HEADERS(X));
#undef X
}
