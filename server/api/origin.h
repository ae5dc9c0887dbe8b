// Which web pages may send work. CORS alone only hides the reply: a page can POST with no preflight.
#ifndef SERVER_API_ORIGIN_H
#define SERVER_API_ORIGIN_H

#include "server/api/state.h"
#include "server/http/request.h"

// Whether `cors_origin`, which may be NULL or "*", takes in this origin.
bool origin_is_allowed(const char *cors_origin, const char *origin);

// False, with the error set, for a POST from a page that is neither allowed nor the daemon's own.
TD_CHECKED bool check_origin(const server *daemon, request *incoming);

#endif
