// One request, as the routes see it.
#ifndef SERVER_HTTP_REQUEST_H
#define SERVER_HTTP_REQUEST_H

#include "server/http/http.h"

#define REQUEST_MAX_HEADERS 9
// Memory that comes with the request, for its job's first blocks. It is outside the budget.
#define REQUEST_LENT_BYTES ((size_t)16 << 10)
// As nginx logs it: the client left before the reply.
#define STATUS_CLIENT_GONE 499

typedef enum { WAIT_NONE, WAIT_POLLED, WAIT_SUSPENDED } request_wait;

struct request {
    http_server *http;
    // NULL once the client is gone, while a worker still has the job.
    struct connection *connection;
    char id[129];
    char method[16];
    // Decoded.
    const char *path;
    // Zeroed memory for the handler's own use.
    void *handler_state;
    uint64_t began_ns;
    uint64_t bytes_in;
    uint64_t bytes_out;

    // Its context holds the error of any request, with a job or without.
    struct job job;
    bool has_job;
    char *lent_memory;
    request_wait wait;
    uint64_t polled_since_ms;
    uv_poll_t *disconnect_watcher;
    uint64_t discarding_since_ms;

    // 0 until there is an answer.
    unsigned status;
    const char *media_type;
    const char *text;
    char *owned_text;
    reply_header headers[REQUEST_MAX_HEADERS];
    size_t header_count;
    // The part of the job's reply that is sent next, and its offset in the reply.
    size_t sending_part;
    size_t sending_part_start;

    // As it was sent: the path, a zero in place of any `?`, and the query. The decoded path, the memory
    // that the job borrows and the handler's state follow.
    const char *query;
    char uri[];
};

#define request_fail(incoming, code, ...) td_error_set(&(incoming)->job.context.error, code, __VA_ARGS__)

static inline const td_error *request_error(const request *incoming) {
    return &incoming->job.context.error;
}

// NULL where absent.
const char *request_header(const request *incoming, const char *name);

// Both texts must last as long as the request.
void request_add_header(request *incoming, const char *name, const char *value);

// `text` lasts as long as the request.
void request_answer(request *incoming, unsigned status, const char *media_type, const char *text);

// `text` came from malloc, or is NULL if that failed.
void request_answer_owned(request *incoming, const char *media_type, char *text);

// The body goes to a job that runs the function, and the job's outcome is the answer. The job's owner is
// the request.
void request_start_job(request *incoming, job_fn *run);

// Counts, logs and frees the request. Its job may not be running.
void request_end(request *done);

#endif
