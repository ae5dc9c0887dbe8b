// multipart/form-data: one argument a part.
#ifndef SERVER_CALL_MULTIPART_MULTIPART_H
#define SERVER_CALL_MULTIPART_MULTIPART_H

#include "server/call/call.h"
#include "server/formats/format.h"

// Whether the request's Content-Type says so.
bool multipart_is_declared(const call_request *request);

// Refuses a body that starts as a multipart one does. It is for requests that declare none.
TD_CHECKED bool multipart_refuse_undeclared(td_context *context, byte_span body);

// Adds the values of every part, and sets `own_format` to the first file's, or else to JSON.
TD_CHECKED bool multipart_decode(decoder *in, const call_request *request, byte_span body);

#endif
