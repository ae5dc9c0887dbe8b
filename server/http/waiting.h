// A request from the submission of its job until the job is done.
//
// Suspending a connection and resuming it takes three system calls, which is more than a small job costs. So
// such a job's connection is left as it is, and libmicrohttpd asks for the reply again on each of its runs.
#ifndef SERVER_HTTP_WAITING_H
#define SERVER_HTTP_WAITING_H

#include "server/http/request.h"

// Submits the job at the first call. Call it whenever libmicrohttpd asks for a reply that is not ready.
void waiting_continue(request *waiting);

// Ends a request whose connection is done with it, at once or when its job has stopped.
void waiting_abandon(request *waiting);

#endif
