#include "server/api/origin.h"
#include "server/api/routes.h"

#include <string.h>

void cors_add_headers(const char *allowed_origin, request *incoming) {
    if (!allowed_origin) {
        return;
    }
    const char *origin = "*";
    if (strcmp(allowed_origin, "*") != 0) {
        request_add_header(incoming, "Vary", "Origin");
        origin = request_header(incoming, "Origin");
        if (!origin || !origin_is_allowed(allowed_origin, origin)) {
            return;
        }
    }
    request_add_header(incoming, "Access-Control-Allow-Origin", origin);
    if (strcmp(incoming->method, "OPTIONS") != 0) {
        request_add_header(
            incoming, "Access-Control-Expose-Headers",
            "X-Request-Id, Server-Timing, Retry-After, Tensor-Dtype, Tensor-Shape, " INFERENCE_LENGTH_HEADER);
        return;
    }
    request_add_header(incoming, "Access-Control-Allow-Methods", "GET, HEAD, POST, OPTIONS");
    request_add_header(incoming, "Access-Control-Max-Age", "7200");
#define X(constant, name) ", " name
    request_add_header(incoming, "Access-Control-Allow-Headers",
                       "Authorization, X-Request-Id" CALL_HEADERS(X));
#undef X
}
