// The client for the model server. It moves bytes on the loop thread, and reads none of them.
#ifndef SERVER_UPSTREAM_UPSTREAM_H
#define SERVER_UPSTREAM_UPSTREAM_H

#include "server/formats/reply.h"
#include "server/jobs/budget.h"
#include "server/settings/settings.h"

#include <uv.h>

typedef struct upstream upstream;
typedef struct upstream_call upstream_call;

// The caller's headers that are passed on. Each may be NULL.
typedef struct {
    const char *request_id, *traceparent, *tracestate;
} upstream_trace;

// The bytes are on the call's account until upstream_reply_release.
typedef struct {
    unsigned status;
    uint8_t *body;
    size_t size, capacity;
    // The header Inference-Header-Content-Length, or "".
    char json_length[24];
} upstream_reply;

struct upstream_call {
    // The caller sets these, which last until the call ends. `version` may be NULL.
    const char *model, *version;
    // An inference request, with its media type and headers. NULL asks whether the model is ready.
    const reply *request;
    upstream_trace trace;
    // The loop thread has it while the call lasts. NULL with no `request`, and the body is then dropped.
    account *memory;
    // Called once, and never from within upstream_send. The call may be freed there.
    void (*done)(upstream_call *call);
    void *owner;

    // With TD_OK, `reply` is whole, whatever its status. Else the error is TD_OVERLOADED for a server that is
    // unreachable or a lack of memory, and TD_UPSTREAM_FAILED for a reply that broke off or is too large.
    td_error error;
    upstream_reply reply;

    // The client's own.
    struct upstream_transfer *transfer;
};

// Gives NULL with the error set. Call it only where the setting `upstream` is given.
TD_CHECKED upstream *upstream_start(uv_loop_t *loop, const settings *config, td_error *error);

// The bearer token for calls from now on. It is copied.
TD_CHECKED bool upstream_set_token(upstream *client, const char *token, td_error *error);

// No call may be left. NULL is fine.
void upstream_stop(upstream *client);

// False, with the call's error set, where it cannot begin. `done` is then not called.
TD_CHECKED bool upstream_send(upstream *client, upstream_call *call);

// Ends a call that is under way, without `done`, and frees what it has received.
void upstream_drop(upstream_call *call);

void upstream_reply_release(account *memory, upstream_reply *received);

#endif
