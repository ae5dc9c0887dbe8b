// Joins a job that pauses for a model to the client for the model server.
#ifndef SERVER_API_MODEL_WAIT_H
#define SERVER_API_MODEL_WAIT_H

#include "server/jobs/job.h"

// For a job whose owner is a request.
extern const job_waiter model_waiter;

#endif
