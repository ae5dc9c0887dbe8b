// The calls that one request makes to the model server.
#ifndef SERVER_CALL_MODEL_H
#define SERVER_CALL_MODEL_H

#include "server/call/call.h"
#include "server/upstream/upstream.h"
#include "tensord/model.h"

typedef struct model_call {
    // Its model, version, request and memory are set. The sender sets the rest.
    upstream_call transfer;
    const td_model *model;
    reply request;
    struct model_call *next;
} model_call;

// Zero it and set the first two. The calls and their replies are on the account but not in the context, so a
// job that starts over finds them, and asks nothing twice.
typedef struct model_calls {
    account *memory;
    bool sends_json;
    // In the order of the steps.
    model_call *first;
    // The call that the run has come to.
    model_call *current;
    // Where call_run has paused for `current`, what it goes on with. Else NULL.
    struct call_state *paused;
    // While it is paused: the run, and the memory that the request's text is in.
    td_run *run;
    td_scope request_scope;
    // The request failed because the server was unreachable or busy.
    bool was_turned_away;
} model_calls;

// Advances the run to its end, or to a step whose call has yet to be made, and then sets `*must_wait`.
TD_CHECKED bool model_advance(td_context *context, const call_request *request, td_run *run,
                              td_values *results, bool *must_wait);

// Frees what the current call has sent, once it has ended. Going on does so too, but a worker may be a while.
void model_calls_free_sent(td_context *context, const model_calls *calls);

// Gives the run the outcome of the call that it has waited for.
TD_CHECKED bool model_take_outcome(td_context *context, const call_request *request, td_run *run);

// Forgets a pause whose call has not been sent, so that the job can start over.
void model_calls_withdraw(model_calls *calls);

// Frees the calls and their replies. It may be called again.
void model_calls_release(model_calls *calls);

#endif
