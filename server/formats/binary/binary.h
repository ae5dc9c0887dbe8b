// What the binary formats share: a tensor from its bytes, and a tensor's bytes in a reply.
#ifndef SERVER_FORMATS_BINARY_BINARY_H
#define SERVER_FORMATS_BINARY_BINARY_H

#include "server/formats/format.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "replies are sent from the tensors' own bytes");

// How much is copied, checked or inflated between two looks at the cancel flag.
#define BINARY_STEP ((size_t)1 << 20)

typedef enum { BINARY_LITTLE_ENDIAN, BINARY_BIG_ENDIAN } binary_order;

// A little-endian number of up to 8 bytes.
static inline uint64_t binary_get(const uint8_t *at, size_t size) {
    uint64_t number = 0;
    memcpy(&number, at, size);
    return number;
}

// Returns the place after the number.
static inline uint8_t *binary_put(uint8_t *at, size_t size, uint64_t number) {
    memcpy(at, &number, size);
    return at + size;
}

// Gives data to a tensor that td_tensor_describe has set up. It borrows `bytes` where it can, and copies
// them where they are misaligned, big-endian, or bools other than 0 and 1. Too few or too many bytes are
// TD_MALFORMED_BODY; `offset` is their place in the file, for that message.
TD_CHECKED bool binary_read(td_context *context, byte_span bytes, size_t offset, binary_order order,
                            td_tensor *tensor);

// Appends the tensor's little-endian bytes without copying them.
TD_CHECKED bool binary_write(td_context *context, const td_tensor *tensor, reply *out);

// The objection of a format that holds exactly one tensor.
const char *binary_single_objection(const td_values *results);

#endif
