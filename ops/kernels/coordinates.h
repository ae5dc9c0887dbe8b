// The inner loops that turn the set bits of a mask into rows of coordinates.
#ifndef OPS_KERNELS_COORDINATES_H
#define OPS_KERNELS_COORDINATES_H

#include "ops/kernels/mask.h"
#include "ops/kernels/unravel.h"

#define DECODER_TABLE_BYTES 16384
#define DECODER_MAX_ENTRY_BYTES 64
// Entries that mean nothing, at each end of the table: a word of the mask may reach that far past a segment.
#define DECODER_MARGIN 64

// A block is all of the axis `cut`, and a segment a range of it, both with all of the axes inside. Within a
// segment, an element's coordinates are the segment's first plus an entry of `table`: no division.
typedef struct {
    td_unravel unravel;
    // Of a coordinate: 4 or 8.
    size_t width;
    // A row of coordinates padded to 8, 16, 32 or 64 bytes.
    size_t entry_bytes;
    int cut;
    // The elements in one index of the cut axis, and the most indices in a segment.
    td_divisor slice;
    size_t span;
    // The entry that leads from one segment to the next in its block.
    _Alignas(64) uint64_t step[DECODER_MAX_ENTRY_BYTES / 8];
    uint64_t table[(DECODER_TABLE_BYTES + 2 * DECODER_MARGIN * DECODER_MAX_ENTRY_BYTES) / 8];
} offset_decoder;

typedef struct {
    // Writes a row for each of the offsets `first + positions[i]`. Needs only `unravel` and `width`.
    void (*divide)(const offset_decoder *decoder, size_t first, const uint16_t *positions, size_t count,
                   char *rows);
    // Writes the rows of all but the last few words, and returns those words. It may leave junk in their
    // rows.
    mask_span (*look_up)(const offset_decoder *decoder, mask_span span, char *rows);
} coordinate_table;

TD_DECLARE_KERNELS(coordinate_table, coordinate_kernels)

#endif
