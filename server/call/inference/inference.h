// The Open Inference Protocol's request and reply, with Triton's binary tensor extension.
#ifndef SERVER_CALL_INFERENCE_INFERENCE_H
#define SERVER_CALL_INFERENCE_INFERENCE_H

#include "server/call/call.h"
#include "server/call/inference/shared.h"
#include "server/formats/format.h"
#include "tensord/graph.h"

// The one version of every model.
#define INFERENCE_VERSION "1"

typedef enum { INFERENCE_UNSAID, INFERENCE_AS_JSON, INFERENCE_AS_BINARY } inference_form;

// What a request says beside its inputs.
typedef struct {
    // Untyped arguments, and the names of the chosen outputs. The scope around inference_decode holds both.
    td_values parameters;
    td_values outputs;
    // Each is NULL where absent, or else retained until inference_encode is done.
    char *id;
    // An inference_form for each chosen output.
    uint8_t *forms;
    // For the outputs that choose none.
    inference_form usual_form;
    shared_call shared;
} inference_call;

// Adds the request's inputs to the decoder's values. `call` starts zeroed.
TD_CHECKED bool inference_decode(decoder *in, const call_request *request, inference_call *call);

// `results` are in the order of the chosen outputs, if there are any. It sets the media type too.
TD_CHECKED bool inference_encode(td_context *context, const call_request *request, const inference_call *call,
                                 const td_values *results, reply *out);

// A request to a model server. Its inputs, and the outputs that it asks for, are all in the one form.
TD_CHECKED bool inference_write_request(td_context *context, const call_request *request, inference_form form,
                                        const td_values *inputs, td_links outputs, reply *out);

#endif
