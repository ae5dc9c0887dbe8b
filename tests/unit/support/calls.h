// Whole calls and their replies, without a server.
#ifndef TESTS_UNIT_SUPPORT_CALLS_H
#define TESTS_UNIT_SUPPORT_CALLS_H

#include "server/call/call.h"

// A request with generous limits and no headers.
call_request text_request(const char *op, const char *query, const char *body);

// The reply's bytes in one piece, with a zero after them.
char *reply_as_text(td_context *context, const reply *out);

// Runs the call and fails the test, with the message, if the call fails.
reply successful_call(td_context *context, const call_request *request);

// Makes the reply the request's body, with the headers that describe it.
void pipe_reply(td_context *context, const reply *out, call_request *request);

#endif
