// A request while it waits: for memory during its upload, or for its job.
//
// Suspending a connection and resuming it takes three system calls, which is more than a small job costs. So
// such a job's connection is left as it is, and libmicrohttpd asks for the reply again on each of its runs.
#ifndef SERVER_HTTP_WAITING_H
#define SERVER_HTTP_WAITING_H

#include "server/http/request.h"

// Stops reading the body until the scheduler resumes it. TCP then slows the sender.
void waiting_pause_upload(request *paused);

// Submits the job at the first call. Call it whenever libmicrohttpd asks for a reply that is not ready.
void waiting_continue(request *waiting);

// Ends a request whose connection is done with it, at once or when its job has stopped.
void waiting_abandon(request *waiting);

#endif
