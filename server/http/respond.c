// From a request's outcome to a response. The request owns the bytes until it completes.
#include "server/http/protocol.h"

#include "server/http/connection.h"
#include "server/text/json_quote.h"

#include <stdlib.h>
#include <string.h>

// libmicrohttpd copies the list of parts into the connection's pool, so a longer one is read out instead.
#define MAX_VECTOR_PARTS 16
#define SMALL_BLOCK ((size_t)8 << 10)

static struct MHD_Response *from_bytes(request *answered, const void *bytes, size_t size,
                                       enum MHD_ResponseMemoryMode mode) {
    answered->bytes_out = size;
    return MHD_create_response_from_buffer(size, (void *)bytes, mode);
}

static struct MHD_Response *from_error(request *answered) {
    const td_error *error = request_error(answered);
    char text[JSON_QUOTED_SIZE(sizeof error->message) + 64];
    char *end = json_quote(stpcpy(text, "{\"error\":"), error->message, strlen(error->message));
    end = stpcpy(stpcpy(stpcpy(end, ",\"code\":\""), td_code_name(error->code)), "\"}\n");
    request_answer(answered, td_code_status(error->code), "application/json", NULL);
    if (answered->status == MHD_HTTP_SERVICE_UNAVAILABLE) {
        request_add_header(answered, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    }
    return from_bytes(answered, text, (size_t)(end - text), MHD_RESPMEM_MUST_COPY);
}

static ssize_t read_block(void *data, uint64_t position, char *block, size_t room) {
    request *answered = data;
    size_t filled = 0;
    while (filled < room && position + filled < answered->job.reply.size) {
        const reply_part *part = &answered->job.reply.parts[answered->sending_part];
        size_t skipped = position + filled - answered->sending_part_start;
        size_t size = TD_MIN(room - filled, part->size - skipped);
        memcpy(block + filled, (const char *)part->data + skipped, size);
        filled += size;
        if (skipped + size == part->size) {
            answered->sending_part++;
            answered->sending_part_start += part->size;
        }
    }
    connection_count_moved(answered->connection, filled);
    return (ssize_t)filled;
}

static struct MHD_Response *from_reply(request *answered) {
    const reply *out = &answered->job.reply;
    request_answer(answered, MHD_HTTP_OK, out->media_type, NULL);
    for (size_t i = 0; i < out->header_count; i++) {
        request_add_header(answered, out->headers[i].name, out->headers[i].value);
    }
    answered->bytes_out = out->size;
    if (out->part_count > MAX_VECTOR_PARTS ||
        (out->size > SMALL_REPLY && !connection_try_direct_send(answered->connection))) {
        size_t block = answered->job.reply_block ? answered->job.reply_block : SMALL_BLOCK;
        return MHD_create_response_from_callback(out->size, block, read_block, answered, NULL);
    }
    struct MHD_IoVec parts[MAX_VECTOR_PARTS];
    for (size_t i = 0; i < out->part_count; i++) {
        parts[i] = (struct MHD_IoVec){out->parts[i].data, out->parts[i].size};
    }
    return MHD_create_response_from_iovec(parts, (unsigned)out->part_count, NULL, NULL);
}

static bool add_headers(struct MHD_Response *response, const request *answered) {
    const connection *client = answered->connection;
    bool added = MHD_add_response_header(response, "X-Request-Id", answered->id) &&
                 (!answered->media_type ||
                  MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, answered->media_type));
    if (client->http->is_closing || client->must_linger) {
        added = added && MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    }
    for (size_t i = 0; i < answered->header_count; i++) {
        added =
            added && MHD_add_response_header(response, answered->headers[i].name, answered->headers[i].value);
    }
    return added;
}

static struct MHD_Response *from_outcome(request *answered) {
    if (request_error(answered)->code != TD_OK) {
        return from_error(answered);
    }
    return answered->has_job
               ? from_reply(answered)
               : from_bytes(answered, answered->text, strlen(answered->text), MHD_RESPMEM_PERSISTENT);
}

enum MHD_Result protocol_respond(request *answered) {
    connection *client = answered->connection;
    if (answered->has_job) {
        client->http->handler.replying(answered);
    }
    struct MHD_Response *response = from_outcome(answered);
    if (!response) {
        return MHD_NO;
    }
    client->held_bytes = answered->job.account.used;
    connection_enter(client, CONNECTION_REPLYING);
    http_wake(client->http);
    enum MHD_Result queued = add_headers(response, answered)
                                 ? MHD_queue_response(client->library, answered->status, response)
                                 : MHD_NO;
    MHD_destroy_response(response);
    return queued;
}
