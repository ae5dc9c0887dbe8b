// Requests made from a fuzzer's bytes, and the checks on their outcomes. `scratch` holds all that is
// returned.
#ifndef TESTS_FUZZ_SUPPORT_REQUESTS_H
#define TESTS_FUZZ_SUPPORT_REQUESTS_H

#include "server/call/call.h"
#include "tests/fuzz/support/target.h"
#include "tests/unit/support/host.h"

// A request for identity, with small limits. The input is any number of lines such as "Tensor-Shape: 2,3",
// then the body.
call_request request_from(td_context *scratch, byte_span input);

// Writes out each <<COUNT:TEXT>> in the body, so that a short input reaches the code that works in pieces.
void expand_repeats(td_context *scratch, call_request *request);

typedef struct {
    td_error error;
    // On success: identity, with the reply as its body, and with room to spare.
    call_request echo;
} outcome;

// Runs the call. A failure must be the caller's fault, have a message, and leave nothing allocated.
outcome checked_call(td_context *scratch, const call_request *request, bool simd);

// Both must have the same reply or the same error. `what` names the comparison in a finding.
void require_same(const outcome *first, const outcome *second, const char *what);

// If identity takes the request, its reply must give itself when posted, and hold what the request held.
void check_round_trip(td_context *scratch, const call_request *request);

#endif
