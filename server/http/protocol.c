#include "server/http/protocol.h"

#include "server/http/connection.h"
#include "server/http/waiting.h"

#include <gnutls/gnutls.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// A refused body up to this size is read to its end, which keeps the connection.
#define MAX_DISCARDED_AHEAD ((size_t)1 << 20)
// A reply cannot be queued in mid-upload, and a chunked body may have no end.
#define MAX_DISCARD_MS 30000
// What each header takes of the pool besides its text, and what the head of a reply may take.
#define POOL_PER_HEADER 64
#define POOL_FOR_REPLY 1280

// A client that thinks it talks to a proxy puts a scheme and a host before the path.
static const char *skip_authority(const char *target) {
    const char *scheme_end = target + strcspn(target, ":/?");
    return strncmp(scheme_end, "://", 3) == 0 ? scheme_end + 3 + strcspn(scheme_end + 3, "/?") : target;
}

static request *new_request(const char *target, size_t state_size) {
    size_t length = strlen(target);
    size_t path_length = strcspn(target, "?");
    size_t own_size = sizeof(request) + length + 1 + path_length + 1 + REQUEST_LENT_BYTES;
    size_t state_at = td_piece_count(own_size, sizeof(max_align_t)) * sizeof(max_align_t);
    request *incoming = malloc(state_at + state_size);
    if (!incoming) {
        return NULL;
    }
    memset(incoming, 0, sizeof *incoming);
    incoming->handler_state = memset((char *)incoming + state_at, 0, state_size);
    char *path = mempcpy(incoming->uri, target, length + 1);
    incoming->uri[path_length] = '\0';
    incoming->query = incoming->uri + TD_MIN(path_length + 1, length);
    incoming->lent_memory = mempcpy(path, incoming->uri, path_length + 1);
    MHD_http_unescape(path);
    incoming->path = path[0] ? path : "/";
    return incoming;
}

// libmicrohttpd would list each query key and each cookie in the connection's pool, and run out of it on a
// request of ordinary size. Neither list is used, so it is shown an empty query and an empty first Cookie.
static void keep_library_from_parsing(struct MHD_Connection *library, const char *uri) {
    char *mark = strchr(uri, '?');
    if (mark) {
        mark[1] = '\0';
    }
    MHD_set_connection_value(library, MHD_HEADER_KIND, MHD_HTTP_HEADER_COOKIE, "");
}

void *protocol_on_uri(void *data, const char *uri, struct MHD_Connection *library) {
    http_server *http = data;
    connection *client = MHD_get_connection_info(library, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    request *incoming = client && uri ? new_request(skip_authority(uri), http->handler.state_size) : NULL;
    if (!incoming) {
        return NULL;
    }
    keep_library_from_parsing(library, uri);
    incoming->http = http;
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
        frame->incoming->job.declared_size = strtoull(value, NULL, 10);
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

static bool leaves_room_for_reply(struct MHD_Connection *library) {
    size_t text = MHD_get_connection_info(library, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size;
    size_t count = (size_t)MHD_get_connection_values(library, MHD_HEADER_KIND, NULL, NULL);
    return text + count * POOL_PER_HEADER + POOL_FOR_REPLY <= CONNECTION_POOL;
}

// libmicrohttpd refuses headers that overflow its pool, but says nothing where they only just fit.
static enum MHD_Result refuse_headers(connection *client) {
    static const char text[] =
        "HTTP/1.1 431 Request Header Fields Too Large\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
    if (client->http->settings->tls_cert) {
        gnutls_record_send(
            MHD_get_connection_info(client->library, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session, text,
            sizeof text - 1);
    } else {
        send(client->socket, text, sizeof text - 1, 0);
    }
    client->must_linger = true;
    return MHD_NO;
}

static enum MHD_Result on_headers(http_server *http, request *incoming, const char *method) {
    incoming->began_ns = uv_hrtime();
    memcpy(incoming->method, method, strnlen(method, sizeof incoming->method - 1));
    assign_id(http, incoming);
    connection_enter(incoming->connection, CONNECTION_UPLOADING);

    framing frame = read_framing(incoming);
    bool is_well_framed = request_error(incoming)->code == TD_OK;
    http->handler.begin(http->handler.data, incoming);
    size_t size = incoming->job.declared_size;
    bool would_wait = frame.is_chunked || size > MAX_DISCARDED_AHEAD ||
                      (size > 0 && request_header(incoming, MHD_HTTP_HEADER_EXPECT));
    if (!is_well_framed || (!incoming->has_job && would_wait)) {
        incoming->connection->must_linger = true;
        return protocol_respond(incoming);
    }
    return MHD_YES;
}

static enum MHD_Result on_upload(http_server *http, request *incoming, const char *upload, size_t *size) {
    bool is_stored = incoming->has_job && incoming->job.state == JOB_UPLOADING;
    if (is_stored && !scheduler_upload(http->jobs, &incoming->job, upload, *size)) {
        waiting_pause_upload(incoming);
        return MHD_YES;
    }
    incoming->bytes_in += *size;
    connection_count_moved(incoming->connection, *size);
    *size = 0;
    // The rest may be waiting in the socket, and must not have to wait for a polled job too.
    if (incoming->bytes_in != incoming->job.declared_size) {
        http_wake(http);
    }
    if (is_stored) {
        incoming->connection->held_bytes = incoming->job.body_size;
        return MHD_YES;
    }
    uint64_t now_ms = uv_now(http->loop);
    incoming->connection->held_bytes = 0;
    if (incoming->discarding_since_ms == 0) {
        incoming->discarding_since_ms = now_ms;
    }
    return incoming->job.declared_size > 0 || now_ms - incoming->discarding_since_ms < MAX_DISCARD_MS
               ? MHD_YES
               : MHD_NO;
}

enum MHD_Result protocol_on_access(void *data, struct MHD_Connection *library, const char *path,
                                   const char *method, const char *version, const char *upload,
                                   size_t *upload_size, void **slot) {
    (void)path, (void)version;
    http_server *http = data;
    request *incoming = *slot;
    if (!incoming) {
        return MHD_NO;
    }
    if (incoming->began_ns == 0) {
        return leaves_room_for_reply(library) ? on_headers(http, incoming, method)
                                              : refuse_headers(incoming->connection);
    }
    if (*upload_size > 0) {
        return on_upload(http, incoming, upload, upload_size);
    }
    if (!incoming->has_job || incoming->job.state == JOB_DONE) {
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
    if (reason != MHD_REQUEST_TERMINATED_COMPLETED_OK || done->job.refusal == REFUSED_DISCONNECT) {
        done->status = STATUS_CLIENT_GONE;
    }
    connection_enter(done->connection, CONNECTION_IDLE);
    waiting_abandon(done);
    *slot = NULL;
}
