#include "server/http/request.h"

#include "server/http/connection.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *request_header(const request *incoming, const char *name) {
    return MHD_lookup_connection_value(incoming->connection->library, MHD_HEADER_KIND, name);
}

void request_add_header(request *incoming, const char *name, const char *value) {
    if (incoming->header_count == REQUEST_MAX_HEADERS) {
        request_fail(incoming, TD_INTERNAL, "the reply has no room for the header %s", name);
        return;
    }
    incoming->headers[incoming->header_count++] = (reply_header){name, value};
}

void request_answer(request *incoming, unsigned status, const char *media_type, const char *text) {
    incoming->status = status;
    incoming->media_type = media_type;
    incoming->text = text;
}

void request_answer_owned(request *incoming, const char *media_type, char *text) {
    incoming->owned_text = text;
    if (text) {
        request_answer(incoming, MHD_HTTP_OK, media_type, text);
    } else {
        request_fail(incoming, TD_OVERLOADED, "the system has no memory for the reply; try again");
    }
}

// Longer text is cut off. No key or number that is looked for here is that long.
static const char *decode_query_text(const char *text, size_t length, char (*decoded)[256]) {
    *(char *)mempcpy(*decoded, text, TD_MIN(length, sizeof *decoded - 1)) = '\0';
    MHD_http_unescape(*decoded);
    return *decoded;
}

// The first value of the key, or NULL.
static const char *find_query_value(const char *query, const char *key, char (*decoded)[256]) {
    while (*query) {
        size_t length = strcspn(query, "&");
        size_t key_length = strcspn(query, "=&");
        if (strcmp(decode_query_text(query, key_length, decoded), key) == 0) {
            size_t start = TD_MIN(key_length + 1, length);
            return decode_query_text(query + start, length - start, decoded);
        }
        query += length + (query[length] == '&');
    }
    return NULL;
}

static bool read_timeout(request *incoming, uint64_t *timeout_ms) {
    char decoded[256];
    const char *text = find_query_value(incoming->query, "timeout_ms", &decoded);
    if (!text) {
        *timeout_ms = UINT64_MAX;
        return true;
    }
    *timeout_ms = strtoull(text, NULL, 10);
    if (*timeout_ms == 0 || text[strspn(text, "0123456789")] != '\0') {
        request_fail(incoming, TD_INVALID_ARGUMENT,
                     "timeout_ms must be a whole number of milliseconds from 1 up, not \"%.64s\"", text);
        return false;
    }
    return true;
}

static bool check_declared_size(request *incoming, const char *setting, uint64_t limit) {
    if (incoming->job.declared_size > limit) {
        request_fail(incoming, TD_TOO_LARGE, "the body has %zu bytes, but %s is %" PRIu64,
                     incoming->job.declared_size, setting, limit);
        return false;
    }
    return true;
}

void request_start_job(request *incoming, job_fn *run) {
    http_server *http = incoming->http;
    struct job *job = &incoming->job;
    uint64_t timeout_ms;
    if (!check_declared_size(incoming, "max_body", http->settings->max_body) ||
        !check_declared_size(incoming, "max_memory", http->settings->max_memory) ||
        !check_declared_size(incoming, "what constants leave of max_memory",
                             budget_room(&http->jobs->memory)) ||
        !read_timeout(incoming, &timeout_ms)) {
        return;
    }
    scheduler_begin(http->jobs, job);
    account_borrow(&job->account, incoming->lent_memory, REQUEST_LENT_BYTES);
    incoming->has_job = true;
    job->owner = incoming;
    job->run = run;
    job->timeout_ms = TD_MIN(job->timeout_ms, timeout_ms);
}

void request_end(request *done) {
    http_server *http = done->http;
    if (done->has_job) {
        scheduler_end(http->jobs, &done->job);
    }
    if (done->began_ns != 0) {
        http->handler.finished(http->handler.data, done);
    }
    free(done->owned_text);
    free(done);
}
