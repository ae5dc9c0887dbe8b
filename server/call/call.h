// One call, from the request's bytes to the reply's: decode, compute, encode. It knows nothing of
// sockets.
#ifndef SERVER_CALL_CALL_H
#define SERVER_CALL_CALL_H

#include "server/formats/reply.h"
#include "server/regions/regions.h"
#include "tensord/op.h"

#define INFERENCE_LENGTH_HEADER "Inference-Header-Content-Length"

// The request headers that bear on a call: X(constant, name)
#define CALL_HEADERS(X)                                                                                      \
    X(HEADER_ACCEPT, "Accept")                                                                               \
    X(HEADER_CONTENT_TYPE, "Content-Type")                                                                   \
    X(HEADER_CONTENT_ENCODING, "Content-Encoding")                                                           \
    X(HEADER_INFERENCE_LENGTH, INFERENCE_LENGTH_HEADER)                                                      \
    X(HEADER_TENSOR_DTYPE, "Tensor-Dtype")                                                                   \
    X(HEADER_TENSOR_SHAPE, "Tensor-Shape")

typedef enum {
#define X(constant, name) constant,
    CALL_HEADERS(X)
#undef X
        CALL_HEADER_COUNT
} call_header;

extern const char *const call_header_names[CALL_HEADER_COUNT];

// How a body and its reply are laid out: in one of the formats, or by the Open Inference Protocol.
typedef enum { CALL_NATIVE, CALL_INFERENCE } call_protocol;

// All of it outlives the reply, and none of it is changed, so a call can be run again.
typedef struct {
    // NULL where the request defines a pipeline, which only a native one can.
    const td_op *op;
    // It has the pipelines that a posted one may call. NULL for none.
    const struct catalogue *snapshot;
    call_protocol protocol;
    // What follows the `?`, still percent-encoded; "" for none. `timeout_ms` is the server's business.
    const char *query;
    // NULL where absent.
    const char *headers[CALL_HEADER_COUNT];
    // Neither terminated nor padded. Never NULL.
    const uint8_t *body;
    size_t body_size;
    // The most that the body may unpack to, over all layers and members.
    size_t max_body;
    // The memory budget, beyond which a reply is refused before it is printed.
    size_t max_memory;
    // What the call has asked of the model server, which alone changes. NULL where it may ask nothing.
    struct model_calls *models;
    // It collects the regions of shared memory that the request names. NULL where it may name none.
    region_holds *regions;
} call_request;

typedef struct {
    uint64_t decode_ns, compute_ns, encode_ns;
} call_times;

// `out` and `times` start zeroed. On success, only the buffers that `out` is sent from stay allocated.
// A call that must wait for a model also succeeds, with `models->paused` set. Once `models->current` has its
// outcome, call this again with the same context and request, on any thread.
TD_CHECKED bool call_run(td_context *context, const call_request *request, reply *out, call_times *times);

// The JSON reply to the op's example request, without the final newline. NULL with the error set.
TD_CHECKED const char *call_example(td_context *context, const td_op *op, size_t max_memory);

#endif
