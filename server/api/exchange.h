// What the routes keep for one request, and the job that runs its call.
#ifndef SERVER_API_EXCHANGE_H
#define SERVER_API_EXCHANGE_H

#include "server/call/model.h"
#include "server/catalogue/catalogue.h"
#include "server/http/request.h"

typedef struct {
    // Pinned until the request ends.
    catalogue *snapshot;
    // The name under which the metrics count the request.
    const char *op_label;
    call_request call;
    model_calls models;
    // For a request that asks whether models are ready.
    struct model_probe *probe;
    char *header_copies;
    region_holds regions;
    call_times times;
    char server_timing[160];
} exchange;

static inline exchange *exchange_of(const request *incoming) {
    return incoming->handler_state;
}

// Starts a job that runs `op`, or with NULL the pipeline that the request defines.
void exchange_start_call(request *incoming, const td_op *op);

// Adds the header Server-Timing.
void exchange_add_timing(request *answered);

void exchange_end(exchange *ended);

#endif
