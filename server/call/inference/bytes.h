// The binary form of the datatype BYTES: each string is its length, in 4 little-endian bytes, and its bytes.
#ifndef SERVER_CALL_INFERENCE_BYTES_H
#define SERVER_CALL_INFERENCE_BYTES_H

#include "server/formats/format.h"

// `tensor` comes in described, and its strings borrow `bytes`, which start at `offset` in the body.
TD_CHECKED bool inference_read_bytes(td_context *context, byte_span bytes, size_t offset, td_tensor *tensor);

// Strings may share their bytes, so a small tensor can make a huge reply. One above `max_memory` is refused.
TD_CHECKED bool inference_bytes_size(td_context *context, const td_tensor *tensor, size_t max_memory,
                                     size_t *size);

TD_CHECKED bool inference_write_bytes(td_context *context, const td_tensor *tensor, reply *out);

#endif
