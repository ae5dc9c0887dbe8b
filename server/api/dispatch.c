// From a request to its route, and from its end to the log and the metrics.
#include "server/api/origin.h"
#include "server/api/routes.h"
#include "server/call/inference/inference.h"
#include "server/catalogue/op_names.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    // The route for the path and the method, or NULL.
    const route *found;
    // What routes with this path take.
    bool takes_get;
    bool takes_post;
    bool names_op;
    char op_name[128];
} match;

static bool path_matches(const char *pattern, const char *path, match *result) {
    const char *mark = strchr(pattern, '{');
    if (!mark) {
        return strcmp(pattern, path) == 0;
    }
    if (strncmp(pattern, path, (size_t)(mark - pattern)) != 0) {
        return false;
    }
    const char *name = path + (mark - pattern);
    size_t length = strcspn(name, "/");
    if (length == 0 || strcmp(strchr(mark, '}') + 1, name + length) != 0) {
        return false;
    }
    if (strstr(mark, OP_MARK)) {
        result->names_op = true;
        memcpy(result->op_name, name, TD_MIN(length, sizeof result->op_name - 1));
    }
    return true;
}

static match match_route(const request *incoming) {
    match result = {0};
    const char *method = strcmp(incoming->method, "HEAD") == 0 ? "GET" : incoming->method;
    for (const route *each = routes; each->method && !result.found; each++) {
        if (path_matches(each->path, incoming->path, &result)) {
            *(strcmp(each->method, "GET") == 0 ? &result.takes_get : &result.takes_post) = true;
            result.found = strcmp(each->method, method) == 0 ? each : NULL;
        }
    }
    return result;
}

static void fail_not_found(request *incoming, const match *result) {
    const char *name = result->names_op ? result->op_name : strrchr(incoming->path, '/');
    const char *nearest =
        name ? nearest_op_name(exchange_of(incoming)->snapshot->ops, name + (*name == '/')) : NULL;
    char hint[192] = "GET /v1/ops lists the ops";
    if (nearest) {
        (void)snprintf(hint, sizeof hint, "did you mean %s%s?", result->names_op ? "" : "/v1/ops/", nearest);
    }
    request_fail(incoming, TD_NOT_FOUND, "there is no %s \"%.200s\"; %s", result->names_op ? "op" : "route",
                 result->names_op ? result->op_name : incoming->path, hint);
}

static void fail_inference_route(request *incoming) {
    static const char mark[] = "/versions/";
    const char *version = strstr(incoming->path, mark);
    version = version ? version + strlen(mark) : INFERENCE_VERSION;
    int length = (int)TD_MIN(strcspn(version, "/"), 64);
    if (length != (int)strlen(INFERENCE_VERSION) ||
        strncmp(version, INFERENCE_VERSION, (size_t)length) != 0) {
        request_fail(incoming, TD_NOT_FOUND, "there is no version \"%.*s\"; every model has only version %s",
                     length, version, INFERENCE_VERSION);
    } else {
        request_fail(incoming, TD_NOT_FOUND,
                     "there is no route \"%.200s\"; GET /v2 lists the extensions that are served, and CUDA "
                     "shared memory, statistics and model loading are not among them",
                     incoming->path);
    }
}

static void answer_other_method(request *incoming, const match *result) {
    const char *with_get = result->takes_post ? "GET, HEAD, POST, OPTIONS" : "GET, HEAD, OPTIONS";
    const char *allowed = result->takes_get ? with_get : "POST, OPTIONS";
    request_add_header(incoming, "Allow", allowed);
    if (strcmp(incoming->method, "OPTIONS") == 0) {
        request_answer(incoming, 204, NULL, "");
    } else {
        request_fail(incoming, TD_METHOD_NOT_ALLOWED, "%.200s takes %s, not %s", incoming->path, allowed,
                     incoming->method);
    }
}

static bool authorize(const server *daemon, request *incoming) {
    if (!daemon->settings.token_file) {
        return true;
    }
    const char *authorization = request_header(incoming, "Authorization");
    if (tokens_accept(&daemon->tokens, authorization)) {
        return true;
    }
    request_add_header(incoming, "WWW-Authenticate", "Bearer");
    request_fail(incoming, TD_UNAUTHORIZED, "%s; send the header \"Authorization: Bearer TOKEN\"",
                 authorization ? "the token is not accepted" : "a token is needed");
    return false;
}

static void begin(void *data, request *incoming) {
    server *daemon = data;
    match result = match_route(incoming);
    exchange *state = exchange_of(incoming);
    state->snapshot = catalogue_pin(daemon->folder.served);
    const td_op *op = catalogue_find_op(state->snapshot, result.op_name);
    state->op_label = op ? op->name : "none";
    cors_add_headers(daemon->settings.cors_origin, incoming);
    // A browser's preflight carries no token, and must pass for the real request to show its error.
    bool is_options = strcmp(incoming->method, "OPTIONS") == 0;
    bool is_open = is_options || (result.found && result.found->is_open);
    if (!check_origin(daemon, incoming) || (!is_open && !authorize(daemon, incoming))) {
        return;
    }
    bool is_routed = result.takes_get || result.takes_post;
    if (!is_routed && strncmp(incoming->path, "/v2/", strlen("/v2/")) == 0) {
        fail_inference_route(incoming);
    } else if (!is_routed || (result.names_op && !op && !is_options)) {
        fail_not_found(incoming, &result);
    } else if (result.found) {
        result.found->answer(daemon, incoming, op);
    } else {
        answer_other_method(incoming, &result);
    }
}

static void finished(void *data, request *done) {
    server *daemon = data;
    const td_error *error = request_error(done);
    metrics_count_request(&daemon->metrics, done);
    log_request(&(log_request_fields){
        .request_id = done->id,
        .method = done->method,
        .path = done->uri,
        .status = done->status,
        .code = error->code == TD_OK ? NULL : td_code_name(error->code),
        .error = error->code == TD_OK ? NULL : error->message,
        .bytes_in = done->bytes_in,
        .bytes_out = done->bytes_out,
        .duration_ns = uv_hrtime() - done->began_ns,
    });
    exchange_end(exchange_of(done));
}

static void refused(void *data, refusal reason) {
    server *daemon = data;
    daemon->metrics.refusals[reason]++;
}

http_handler api_handler(server *daemon) {
    return (http_handler){begin, exchange_add_timing, finished, refused, daemon, sizeof(exchange)};
}
