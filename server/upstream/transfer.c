// One call: its request goes out from the tensors' buffers, and its reply comes onto the account.
#include "server/upstream/client.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RECEIVE_BUFFER ((size_t)32 << 10)
// The first is the least that libcurl takes.
#define SMALL_SEND_BUFFER ((size_t)16 << 10)
#define LARGE_SEND_BUFFER ((size_t)64 << 10)
// libcurl's handle, the connection and the request's headers.
#define HANDLE_BYTES ((size_t)16 << 10)
#define TLS_SESSION_BYTES ((size_t)64 << 10)
// Content-Length is believed up to here. Further room is taken as the bytes come.
#define FIRST_ROOM ((size_t)4 << 20)
#define MAX_PASSED_HEADER 512
#define READY_TIMEOUT_MS 5000L
#define MAX_ABANDONED_LOOKUPS 64
// How long the resolver waits for a silent name server, by default.
#define LOOKUP_MS 10000

typedef struct upstream_transfer {
    upstream *client;
    upstream_call *call;
    CURL *handle;
    struct curl_slist *headers;
    // For libcurl's own memory.
    size_t charged;
    // What is sent next.
    size_t part, offset;
    bool has_begun_lookup, was_rewound;
} transfer;

// A lookup's thread outlives a dropped call, so with a silent name server they would pile up without end.
static int allow_lookup(void *resolver, void *reserved, void *data) {
    (void)resolver, (void)reserved;
    transfer *self = data;
    upstream *client = self->client;
    if (uv_now(client->loop) - client->counting_since_ms > LOOKUP_MS) {
        client->counting_since_ms = uv_now(client->loop);
        client->abandoned_lookups = 0;
    }
    self->has_begun_lookup = client->abandoned_lookups < MAX_ABANDONED_LOOKUPS;
    return !self->has_begun_lookup;
}

static bool is_looking_up(const transfer *self) {
    curl_off_t took_us = 0;
    curl_easy_getinfo(self->handle, CURLINFO_NAMELOOKUP_TIME_T, &took_us);
    return self->has_begun_lookup && took_us == 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the signature.
static int check_peer(void *data, char *address, char *own_address, int port, int own_port) {
    (void)address, (void)own_address, (void)port, (void)own_port;
    transfer *self = data;
    bool may_send = !self->client->authorities || trust_check(self->client, self->handle, &self->call->error);
    return may_send ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

static size_t send_bytes(char *out, size_t unit, size_t room, void *data) {
    (void)unit;
    transfer *self = data;
    const reply *request = self->call->request;
    size_t filled = 0;
    while (filled < room && self->part < request->part_count) {
        reply_part part = request->parts[self->part];
        size_t size = TD_MIN(room - filled, part.size - self->offset);
        if (size > 0) {
            memcpy(out + filled, (const char *)part.data + self->offset, size);
        }
        filled += size;
        self->offset += size;
        if (self->offset == part.size) {
            self->part++;
            self->offset = 0;
        }
    }
    return filled;
}

// libcurl starts over when a kept connection turns out to be closed, on up to five others. Once is enough for
// a connection that timed out, and a request that crashes its server must not reach one replica after
// another.
static int rewind_request(void *data, curl_off_t offset, int origin) {
    transfer *self = data;
    bool may_rewind = !self->was_rewound && offset == 0 && origin == SEEK_SET;
    self->was_rewound = true;
    self->part = self->offset = 0;
    return may_rewind ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_FAIL;
}

static bool make_room(transfer *self, size_t needed) {
    upstream_call *call = self->call;
    upstream_reply *received = &call->reply;
    uint64_t max_body = self->client->config->max_body;
    curl_off_t declared = -1;
    curl_easy_getinfo(self->handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &declared);
    size_t least = TD_MAX(needed, (size_t)TD_MAX(declared, 0));
    if (least > max_body) {
        td_error_set(&call->error, TD_UPSTREAM_FAILED,
                     "the model server's reply has at least %zu bytes, but max_body is %" PRIu64, least,
                     max_body);
        return false;
    }
    size_t ample = needed + needed / 4;
    size_t capacity = declared < 0 ? TD_MIN(ample, max_body) : TD_MIN(TD_MAX(ample, FIRST_ROOM), least);
    uint8_t *body = account_resize(call->memory, received->body, received->capacity, capacity, &call->error);
    if (!body) {
        // A 413 would blame the caller's request.
        call->error.code = call->error.code == TD_TOO_LARGE ? TD_UPSTREAM_FAILED : call->error.code;
        td_error_prefix(&call->error, "the model server's reply does not fit");
        return false;
    }
    received->body = body;
    received->capacity = capacity;
    return true;
}

static size_t receive_bytes(char *bytes, size_t unit, size_t size, void *data) {
    (void)unit;
    transfer *self = data;
    upstream_reply *received = &self->call->reply;
    if (!self->call->request || size == 0) {
        return size;
    }
    if (size > received->capacity - received->size && !make_room(self, received->size + size)) {
        return CURL_WRITEFUNC_ERROR;
    }
    memcpy(received->body + received->size, bytes, size);
    received->size += size;
    return size;
}

static bool add_line(transfer *self, const char *start, const char *middle, const char *value) {
    char *line;
    if (asprintf(&line, "%s%s%s", start, middle, value) < 0) {
        return false;
    }
    struct curl_slist *longer = curl_slist_append(self->headers, line);
    free(line);
    self->headers = longer ? longer : self->headers;
    return longer != NULL;
}

// A caller's value that is too long, or is not plain text, is left out.
static bool pass_on(transfer *self, const char *name, const char *value) {
    size_t length = 0;
    while (value && ((value[length] >= ' ' && value[length] <= '~') || value[length] == '\t')) {
        length++;
    }
    return length == 0 || length > MAX_PASSED_HEADER || value[length] || add_line(self, name, ": ", value);
}

static bool list_headers(transfer *self) {
    const upstream_trace *trace = &self->call->trace;
    const reply *request = self->call->request;
    const char *token = self->client->token;
    // A header with no value stops libcurl from sending its own.
    bool is_listed = add_line(self, "Expect", ":", "") && pass_on(self, "X-Request-Id", trace->request_id) &&
                     pass_on(self, "traceparent", trace->traceparent) &&
                     pass_on(self, "tracestate", trace->tracestate) &&
                     (!token || add_line(self, "Authorization", ": Bearer ", token)) &&
                     (!request || add_line(self, "Content-Type", ": ", request->media_type));
    for (size_t i = 0; is_listed && request && i < request->header_count; i++) {
        is_listed = add_line(self, request->headers[i].name, ": ", request->headers[i].value);
    }
    return is_listed;
}

static bool set_url(transfer *self) {
    const upstream_call *call = self->call;
    char *model = curl_easy_escape(self->handle, call->model, 0);
    char *version = curl_easy_escape(self->handle, call->version ? call->version : "", 0);
    char *url;
    bool is_made =
        model && version &&
        asprintf(&url, "%s/v2/models/%s%s%s/%s", self->client->base_url, model,
                 call->version ? "/versions/" : "", version, call->request ? "infer" : "ready") >= 0;
    curl_free(model);
    curl_free(version);
    if (!is_made) {
        return false;
    }
    CURLcode result = curl_easy_setopt(self->handle, CURLOPT_URL, url);
    free(url);
    return result == CURLE_OK;
}

static size_t send_buffer_size(const reply *request) {
    return request->size > LARGE_SEND_BUFFER ? LARGE_SEND_BUFFER : SMALL_SEND_BUFFER;
}

// These options only store a number or a pointer, which cannot fail.
static void set_options(transfer *self) {
    CURL *handle = self->handle;
    const reply *request = self->call->request;
    curl_easy_setopt(handle, CURLOPT_PRIVATE, self);
    curl_easy_setopt(handle, CURLOPT_RESOLVER_START_FUNCTION, allow_lookup);
    curl_easy_setopt(handle, CURLOPT_RESOLVER_START_DATA, self);
    curl_easy_setopt(handle, CURLOPT_PREREQFUNCTION, check_peer);
    curl_easy_setopt(handle, CURLOPT_PREREQDATA, self);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, self->headers);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive_bytes);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, self);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, request ? 0L : READY_TIMEOUT_MS);
    if (!request) {
        curl_easy_setopt(handle, CURLOPT_HTTPGET, 1L);
        return;
    }
    curl_easy_setopt(handle, CURLOPT_POST, 1L);
    curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size);
    curl_easy_setopt(handle, CURLOPT_UPLOAD_BUFFERSIZE, (long)send_buffer_size(request));
    curl_easy_setopt(handle, CURLOPT_READFUNCTION, send_bytes);
    curl_easy_setopt(handle, CURLOPT_READDATA, self);
    curl_easy_setopt(handle, CURLOPT_SEEKFUNCTION, rewind_request);
    curl_easy_setopt(handle, CURLOPT_SEEKDATA, self);
}

static void end_transfer(transfer *self) {
    if (self->handle) {
        curl_multi_remove_handle(self->client->multi, self->handle);
        handle_give_back(self->client, self->handle);
    }
    if (self->charged > 0) {
        account_refund(self->call->memory, self->charged);
    }
    curl_slist_free_all(self->headers);
    self->call->transfer = NULL;
    free(self);
}

static bool begin_transfer(transfer *self) {
    upstream_call *call = self->call;
    if (call->request) {
        size_t bytes = HANDLE_BYTES + RECEIVE_BUFFER + send_buffer_size(call->request) +
                       (self->client->authorities ? TLS_SESSION_BYTES : 0);
        if (!account_charge(call->memory, bytes, &call->error)) {
            return false;
        }
        self->charged = bytes;
    }
    self->handle = handle_take(self->client);
    if (!self->handle || !list_headers(self) || !set_url(self)) {
        return false;
    }
    set_options(self);
    return curl_multi_add_handle(self->client->multi, self->handle) == CURLM_OK;
}

bool upstream_send(upstream *client, upstream_call *call) {
    call->error.code = TD_OK;
    call->reply = (upstream_reply){0};
    call->transfer = malloc(sizeof *call->transfer);
    if (call->transfer) {
        *call->transfer = (transfer){.client = client, .call = call};
        if (begin_transfer(call->transfer)) {
            return true;
        }
        end_transfer(call->transfer);
    }
    td_error_set(&call->error, TD_OVERLOADED, "the system has no memory to call the model server; try again");
    return false;
}

// libcurl's longer messages name the address, which is not the caller's business.
static void explain_failure(CURL *handle, CURLcode result, td_error *error) {
    long cause = 0;
    curl_easy_getinfo(handle, CURLINFO_OS_ERRNO, &cause);
    switch (result) {
    case CURLE_COULDNT_CONNECT:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_OUT_OF_MEMORY:
        td_error_set(error, TD_OVERLOADED, "the model server is unreachable (%s); try again",
                     result == CURLE_COULDNT_CONNECT && cause ? strerror((int)cause)
                                                              : curl_easy_strerror(result));
        break;
    case CURLE_PEER_FAILED_VERIFICATION:
        td_error_set(error, TD_UPSTREAM_FAILED,
                     "the model server's certificate is for another host, or is not valid");
        break;
    case CURLE_SEND_FAIL_REWIND:
        td_error_set(error, TD_UPSTREAM_FAILED,
                     "the model server's reply broke off (it closed two connections)");
        break;
    case CURLE_SSL_CONNECT_ERROR:
        td_error_set(error, TD_UPSTREAM_FAILED, "the TLS handshake with the model server failed");
        break;
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
        td_error_set(error, TD_UPSTREAM_FAILED, "the model server's reply is not valid HTTP/1.1");
        break;
    default:
        td_error_set(error, TD_UPSTREAM_FAILED, "the model server's reply broke off (%s)",
                     curl_easy_strerror(result));
    }
}

static void read_head(CURL *handle, upstream_call *call) {
    long status = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    call->reply.status = (unsigned)status;
    struct curl_header *header;
    if (curl_easy_header(handle, "Inference-Header-Content-Length", 0, CURLH_HEADER, -1, &header)) {
        return;
    }
    if (header->amount > 1 || strlen(header->value) >= sizeof call->reply.json_length) {
        td_error_set(&call->error, TD_UPSTREAM_FAILED,
                     "the model server's Inference-Header-Content-Length is not one number");
        return;
    }
    stpcpy(call->reply.json_length, header->value);
}

void transfers_collect(upstream *client) {
    int left;
    for (const CURLMsg *ended; (ended = curl_multi_info_read(client->multi, &left));) {
        char *owner = NULL;
        curl_easy_getinfo(ended->easy_handle, CURLINFO_PRIVATE, &owner);
        transfer *self = (void *)owner;
        upstream_call *call = self->call;
        if (ended->data.result == CURLE_OK) {
            read_head(self->handle, call);
        } else {
            explain_failure(self->handle, ended->data.result, &call->error);
        }
        end_transfer(self);
        if (call->error.code != TD_OK) {
            upstream_reply_release(call->memory, &call->reply);
        }
        call->done(call);
    }
}

void upstream_drop(upstream_call *call) {
    call->transfer->client->abandoned_lookups += is_looking_up(call->transfer);
    end_transfer(call->transfer);
    upstream_reply_release(call->memory, &call->reply);
}

void upstream_reply_release(account *memory, upstream_reply *received) {
    if (received->body) {
        account_release(memory, received->body, received->capacity);
    }
    *received = (upstream_reply){0};
}
