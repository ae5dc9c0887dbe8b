// libdeflate computes CRC-32 over twice as fast as zlib, and that is most of the cost of a stored npz.
#include "server/formats/zip/archive.h"

#include <libdeflate.h>
#include <zlib.h>

typedef struct {
    const uint8_t *data;
    uint32_t *pieces;
} checksum;

static void checksum_piece(void *argument, size_t begin, size_t end) {
    const checksum *sum = argument;
    sum->pieces[begin / BINARY_STEP] = libdeflate_crc32(0, sum->data + begin, end - begin);
}

bool archive_extend_crc(td_context *context, byte_span bytes, uint32_t *crc) {
    if (bytes.size <= BINARY_STEP) {
        *crc = bytes.size > 0 ? libdeflate_crc32(*crc, bytes.data, bytes.size) : *crc;
        return td_keep_going(context);
    }
    checksum sum = {bytes.data,
                    td_allocate(context, td_piece_count(bytes.size, BINARY_STEP), sizeof *sum.pieces)};
    if (!sum.pieces || !td_parallel(context, bytes.size, BINARY_STEP, checksum_piece, &sum)) {
        return false;
    }
    for (size_t at = 0; at < bytes.size; at += BINARY_STEP) {
        *crc = (uint32_t)crc32_combine(*crc, sum.pieces[at / BINARY_STEP],
                                       (z_off_t)TD_MIN(BINARY_STEP, bytes.size - at));
    }
    td_free(context, sum.pieces);
    return true;
}
