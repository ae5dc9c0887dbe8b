// Joins a job that pauses for a model to the client for the model server.
#ifndef SERVER_API_MODEL_WAIT_H
#define SERVER_API_MODEL_WAIT_H

#include "server/http/request.h"
#include "server/upstream/upstream.h"

// For a job whose owner is a request.
extern const job_waiter model_waiter;

// As upstream_send, with the request's trace. The request becomes the call's owner.
TD_CHECKED bool model_wait_send(request *waiting, upstream_call *call);

#endif
