// From a request's body to named values.
#ifndef SERVER_CALL_BODY_H
#define SERVER_CALL_BODY_H

#include "server/call/call.h"
#include "server/call/query.h"
#include "server/formats/format.h"

// Picks the values of the body that a query with `x=@name` uses.
typedef struct {
    value_picker base;
    const parsed_query *query;
    const td_op *op;
} query_picker;

// A decoder for the request's body. It points to `picker`, which it fills in, and to `query`.
decoder body_decoder(td_context *context, const call_request *request, const parsed_query *query,
                     query_picker *picker);

// Adds the values of the body, as its headers and its bytes describe it.
TD_CHECKED bool body_decode(decoder *in, const call_request *request);

#endif
