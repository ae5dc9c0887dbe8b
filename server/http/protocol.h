// libmicrohttpd's calls over the life of a request.
#ifndef SERVER_HTTP_PROTOCOL_H
#define SERVER_HTTP_PROTOCOL_H

#include "server/http/request.h"

#include <microhttpd.h>

// It holds a request's headers and is zeroed for each request; an upload arrives in pieces of half of it.
#define CONNECTION_POOL ((size_t)32 << 10)

void *protocol_on_uri(void *data, const char *uri, struct MHD_Connection *library);

enum MHD_Result protocol_on_access(void *data, struct MHD_Connection *library, const char *path,
                                   const char *method, const char *version, const char *upload,
                                   size_t *upload_size, void **slot);

void protocol_on_completed(void *data, struct MHD_Connection *library, void **slot,
                           enum MHD_RequestTerminationCode reason);

// Queues the request's error, or else its job's reply or its answer.
enum MHD_Result protocol_respond(request *answered);

#endif
