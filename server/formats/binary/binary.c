#include "server/formats/binary/binary.h"

typedef struct {
    const uint8_t *from;
    uint8_t *to;
    atomic_bool unclean;
} transfer;

#define LOW_BITS 0x0101010101010101U

static void copy_bytes(void *argument, size_t begin, size_t end) {
    const transfer *copying = argument;
    memcpy(copying->to + begin, copying->from + begin, end - begin);
}

#define DEFINE_SWAP(bits)                                                                                    \
    static void swap_##bits(void *argument, size_t begin, size_t end) {                                      \
        const uint8_t *from = ((const transfer *)argument)->from;                                            \
        uint8_t *to = ((const transfer *)argument)->to;                                                      \
        const size_t width = (bits) / 8;                                                                     \
        for (size_t at = begin; at < end; at += width) {                                                     \
            binary_put(to + at, width, __builtin_bswap##bits((uint##bits##_t)binary_get(from + at, width))); \
        }                                                                                                    \
    }
DEFINE_SWAP(16)
DEFINE_SWAP(32)
DEFINE_SWAP(64)

static void find_unclean_bools(void *argument, size_t begin, size_t end) {
    transfer *copying = argument;
    uint64_t seen = 0;
    size_t at = begin;
    for (; end - at >= sizeof seen; at += sizeof seen) {
        seen |= binary_get(copying->from + at, sizeof seen);
    }
    seen |= binary_get(copying->from + at, end - at);
    if (seen & ~LOW_BITS) {
        atomic_store(&copying->unclean, true);
    }
}

static void clean_bools(void *argument, size_t begin, size_t end) {
    const uint8_t *from = ((const transfer *)argument)->from;
    uint8_t *to = ((const transfer *)argument)->to;
    for (size_t at = begin; at < end; at++) {
        to[at] = from[at] != 0;
    }
}

// Gives NULL if the tensor can borrow the bytes as they are.
static td_piece_fn *choose_copy(const transfer *copying, binary_order order, size_t width) {
    if (copying->unclean) {
        return clean_bools;
    }
    if (order == BINARY_BIG_ENDIAN && width > 1) {
        static td_piece_fn *const swaps[] = {[2] = swap_16, [4] = swap_32, [8] = swap_64};
        return swaps[width];
    }
    return (uintptr_t)copying->from % width != 0 ? copy_bytes : NULL;
}

static bool check_size(td_context *context, size_t size, size_t offset, const td_tensor *tensor) {
    size_t needed = td_tensor_bytes(tensor);
    if (size == needed) {
        return true;
    }
    return td_fail(context, TD_MALFORMED_BODY, "%s at byte %zu: %s %s takes %zu bytes, but there are %zu",
                   size < needed ? "the data is cut off" : "extra bytes follow the data",
                   offset + TD_MIN(size, needed), td_dtype_name(tensor->dtype),
                   td_tensor_shape_text(tensor).text, needed, size);
}

// The bits of a string element are a pointer, which must neither come from a request nor reach a reply.
static bool check_numeric(td_context *context, const td_tensor *tensor, td_code code) {
    return td_dtype_in(tensor->dtype, TD_NUMERIC) ||
           td_fail(context, code, "%s has no binary form of a fixed width", td_dtype_name(tensor->dtype));
}

bool binary_read(td_context *context, byte_span bytes, size_t offset, binary_order order, td_tensor *tensor) {
    if (!check_numeric(context, tensor, TD_UNSUPPORTED_FORMAT) ||
        !check_size(context, bytes.size, offset, tensor)) {
        return false;
    }
    transfer copying = {.from = bytes.data};
    if (tensor->dtype == TD_BOOL &&
        !td_parallel(context, bytes.size, BINARY_STEP, find_unclean_bools, &copying)) {
        return false;
    }
    td_piece_fn *copy = choose_copy(&copying, order, td_dtype_size(tensor->dtype));
    if (!copy) {
        tensor->data = (void *)bytes.data;
        tensor->buffer = bytes.buffer;
        return true;
    }
    if (!td_tensor_new(context, tensor->dtype, tensor->rank, tensor->shape, tensor)) {
        return false;
    }
    copying.to = tensor->data;
    return td_parallel(context, bytes.size, BINARY_STEP, copy, &copying);
}

bool binary_write(td_context *context, const td_tensor *tensor, reply *out) {
    return check_numeric(context, tensor, TD_NOT_ACCEPTABLE) &&
           reply_borrow(context, out, tensor->data, td_tensor_bytes(tensor), tensor->buffer);
}

const char *binary_single_objection(const td_values *results) {
    return results->count == 1 ? NULL : "holds one tensor";
}
