#include "server/http/protocol.h"

#include "server/http/connection.h"
#include "server/http/waiting.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

// A refused body up to this size is read to its end, which keeps the connection.
#define MAX_DISCARDED_AHEAD ((size_t)1 << 20)
// A reply cannot be queued in mid-upload, and a chunked body may have no end.
#define MAX_DISCARD_MS 30000

void *protocol_on_uri(void *data, const char *uri, struct MHD_Connection *library) {
    connection *client = MHD_get_connection_info(library, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    size_t length = uri ? strlen(uri) : 0;
    request *incoming = client ? malloc(sizeof *incoming + length + 1 + SCRATCH_BYTES) : NULL;
    if (!incoming) {
        return NULL;
    }
    memset(incoming, 0, sizeof *incoming);
    memcpy(incoming->uri, uri ? uri : "", length + 1);
    incoming->work.scratch = scratch_in(incoming->uri + length + 1, SCRATCH_BYTES);
    size_t path_length = strcspn(incoming->uri, "?");
    incoming->uri[path_length] = '\0';
    incoming->query = incoming->uri + TD_MIN(path_length + 1, length);
    incoming->http = data;
    incoming->connection = client;
    connection_enter(client, CONNECTION_READING_HEADERS);
    return incoming;
}

static bool is_printable(const char *text) {
    while (*text >= ' ' && *text <= '~') {
        text++;
    }
    return *text == '\0';
}

// As printf's %08x, which shows in the profile.
static char *put_hex(char *out, uint64_t number) {
    for (int shift = 60; shift >= 0; shift -= 4) {
        if (shift < 32 || number >> shift) {
            *out++ = "0123456789abcdef"[(number >> shift) & 15];
        }
    }
    return out;
}

static void assign_id(http_server *http, request *incoming) {
    const char *given = request_header(incoming, "X-Request-Id");
    if (given && given[0] && strlen(given) < sizeof incoming->id && is_printable(given)) {
        memcpy(incoming->id, given, strlen(given));
    } else {
        char *end = put_hex(incoming->id, http->request_id_prefix);
        *end = '-';
        put_hex(end + 1, ++http->request_count);
    }
}

typedef struct {
    request *incoming;
    int statements;
    bool is_chunked;
} framing;

static enum MHD_Result read_framing_header(void *data, enum MHD_ValueKind kind, const char *name,
                                           const char *value) {
    (void)kind;
    framing *frame = data;
    value = value ? value : "";
    if (strcasecmp(name, MHD_HTTP_HEADER_CONTENT_LENGTH) == 0) {
        frame->statements++;
        frame->incoming->work.declared_size = strtoull(value, NULL, 10);
    } else if (strcasecmp(name, MHD_HTTP_HEADER_TRANSFER_ENCODING) == 0) {
        frame->statements++;
        frame->is_chunked = true;
        if (strcasecmp(value, "chunked") != 0) {
            request_fail(frame->incoming, TD_MALFORMED_BODY,
                         "Transfer-Encoding is \"%.64s\", but only chunked is read", value);
        }
    }
    return MHD_YES;
}

// A proxy might see the end of an ambiguous body elsewhere, so such a request ends its connection.
static framing read_framing(request *incoming) {
    framing frame = {.incoming = incoming};
    MHD_get_connection_values(incoming->connection->library, MHD_HEADER_KIND, read_framing_header, &frame);
    if (frame.statements > 1) {
        request_fail(incoming, TD_MALFORMED_BODY,
                     "the request has more than one Content-Length or Transfer-Encoding");
    }
    return frame;
}

static enum MHD_Result on_headers(http_server *http, request *incoming, const char *path,
                                  const char *method) {
    incoming->began_ns = uv_hrtime();
    incoming->path = path;
    memcpy(incoming->method, method, strnlen(method, sizeof incoming->method - 1));
    assign_id(http, incoming);
    connection_enter(incoming->connection, CONNECTION_UPLOADING);

    framing frame = read_framing(incoming);
    bool is_well_framed = request_error(incoming)->code == TD_OK;
    http->handler.begin(http->handler.data, incoming);
    size_t size = incoming->work.declared_size;
    bool would_wait = frame.is_chunked || size > MAX_DISCARDED_AHEAD ||
                      (size > 0 && request_header(incoming, MHD_HTTP_HEADER_EXPECT));
    if (!is_well_framed || (!incoming->has_job && would_wait)) {
        incoming->connection->must_linger = true;
        return protocol_respond(incoming);
    }
    return MHD_YES;
}

static enum MHD_Result on_upload(http_server *http, request *incoming, const char *upload, size_t size) {
    incoming->bytes_in += size;
    // The rest may be waiting in the socket, and must not have to wait for a polled job too.
    if (incoming->bytes_in != incoming->work.declared_size) {
        http_wake(http);
    }
    if (incoming->has_job && incoming->work.state == JOB_UPLOADING) {
        scheduler_upload(http->jobs, &incoming->work, upload, size);
        incoming->connection->held_bytes = incoming->work.account.used;
        return MHD_YES;
    }
    uint64_t now_ms = uv_now(http->loop);
    incoming->connection->held_bytes = 0;
    if (incoming->discarding_since_ms == 0) {
        incoming->discarding_since_ms = now_ms;
    }
    return incoming->work.declared_size > 0 || now_ms - incoming->discarding_since_ms < MAX_DISCARD_MS
               ? MHD_YES
               : MHD_NO;
}

enum MHD_Result protocol_on_access(void *data, struct MHD_Connection *library, const char *path,
                                   const char *method, const char *version, const char *upload,
                                   size_t *upload_size, void **slot) {
    (void)library, (void)version;
    http_server *http = data;
    request *incoming = *slot;
    if (!incoming) {
        return MHD_NO;
    }
    if (incoming->began_ns == 0) {
        return on_headers(http, incoming, path, method);
    }
    if (*upload_size > 0) {
        size_t size = *upload_size;
        *upload_size = 0;
        return on_upload(http, incoming, upload, size);
    }
    if (!incoming->has_job || incoming->work.state == JOB_DONE) {
        return protocol_respond(incoming);
    }
    waiting_continue(incoming);
    return MHD_YES;
}

void protocol_on_completed(void *data, struct MHD_Connection *library, void **slot,
                           enum MHD_RequestTerminationCode reason) {
    (void)data, (void)library;
    request *done = *slot;
    if (!done) {
        return;
    }
    if (reason != MHD_REQUEST_TERMINATED_COMPLETED_OK || done->work.refusal == REFUSED_DISCONNECT) {
        done->status = STATUS_CLIENT_GONE;
    }
    connection_enter(done->connection, CONNECTION_IDLE);
    waiting_abandon(done);
    *slot = NULL;
}
