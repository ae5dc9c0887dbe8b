// The port and the Unix socket. They are ours, not libmicrohttpd's, so that accepting can pause at a limit.
#ifndef SERVER_HTTP_LISTENER_H
#define SERVER_HTTP_LISTENER_H

#include "server/http/http.h"

TD_CHECKED bool listener_open(http_server *http, http_address *address, td_error *error);

// Both do nothing once they are closed.
void listener_resume(http_server *http);
void listener_close(http_server *http);

#endif
