// Triton's system shared-memory extension: tensors that lie in a registered region.
#ifndef SERVER_CALL_INFERENCE_SHARED_H
#define SERVER_CALL_INFERENCE_SHARED_H

#include "server/regions/regions.h"
#include "server/text/json_cursor.h"
#include "tensord/op.h"

// A tensor's parameters shared_memory_*, as they came.
typedef struct {
    const char *region;
    uint64_t offset, size;
    bool has_offset, has_size;
} shared_parameters;

// Bytes within a held region.
typedef struct {
    const shared_region *region;
    size_t offset, size;
} shared_span;

// What one call has in shared memory. It starts zeroed but for `holds`.
typedef struct {
    // NULL where no region may be named.
    region_holds *holds;
    shared_span *inputs;
    size_t input_count;
    // By the index of the output, with no region for one that goes into the reply. Retained.
    shared_span *outputs;
    size_t output_count;
    // An output overlaps an input.
    bool overwrites_input;
} shared_call;

static inline bool shared_is_parameter(json_text key) {
    return json_starts_with(key.data, key.data + key.size, "shared_memory_");
}

static inline bool shared_is_asked(const shared_parameters *given) {
    return given->region || given->has_offset || given->has_size;
}

// NULL for an output that goes into the reply.
static inline const shared_span *shared_output(const shared_call *call, size_t index) {
    return index < call->output_count && call->outputs[index].region ? &call->outputs[index] : NULL;
}

TD_CHECKED bool shared_read_parameter(json_cursor *cursor, json_text key, shared_parameters *given);

// `tensor` comes in described. It becomes a view of the region, or a copy.
TD_CHECKED bool shared_read_input(td_context *context, shared_call *call, const shared_parameters *given,
                                  td_tensor *tensor);

// Indices must come in rising order.
TD_CHECKED bool shared_add_output(td_context *context, shared_call *call, const shared_parameters *given,
                                  size_t index);

// Once the request is read: tells the context which memory is shared, and where the result may go.
TD_CHECKED bool shared_prepare(td_context *context, shared_call *call);

// Copies the results that are views of a region, unless they can go straight to their own. So no reply is
// sent from a region.
TD_CHECKED bool shared_detach_results(td_context *context, const shared_call *call, const td_values *results);

// Each result must fit its span. This comes last, since a job that starts over needs its inputs unchanged.
TD_CHECKED bool shared_write_results(td_context *context, const shared_call *call, const td_values *results);

// Registers the region that the JSON body describes.
TD_CHECKED bool shared_register(td_context *context, const char *name, const uint8_t *body, size_t size);

#endif
