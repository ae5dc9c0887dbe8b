#include "ops/image/codec/jpeg_codes.h"

#include "ops/image/codec/formats.h"
#include "ops/kernels/huffman.h"

#include <jerror.h>
#include <jpegint.h>

#define BUFFER_BYTES 8192
// A unit is the blocks of all channels that cover one patch of the image.
#define UNIT_BYTES ((size_t)D_MAX_BLOCKS_IN_MCU * HUFFMAN_BLOCK_BYTES)
#define SIXTEEN_ZEROS 0xF0
#define RESTART_MARKERS 8

typedef struct {
    struct jpeg_entropy_decoder library;
    const huffman_kernel_table *kernels;
    huffman_block blocks[D_MAX_BLOCKS_IN_MCU];
    uint32_t levels[MAX_COMPS_IN_SCAN];
    size_t column, units_since_restart, restarts;
    td_string *rest;
    // The marker at which `rest` stands, or 0.
    int marker;
    // Coded bytes without their escapes, and the next bit among them. A damaged unit may run past `size`.
    size_t size, position;
    uint8_t bytes[BUFFER_BYTES + UNIT_BYTES];
} scan_reader;

static huffman_symbol symbol_of(uint8_t meaning, int code_length) {
    uint8_t size = meaning % 16;
    uint8_t step = size || meaning == SIXTEEN_ZEROS ? meaning / 16 + 1 : HUFFMAN_LAST;
    return (huffman_symbol){(uint8_t)(code_length + size), size, step, (uint8_t)code_length};
}

// libjpeg has checked that there are at most 256 codes, and that they fit their lengths.
static void list_codes(const JHUFF_TBL *table, huffman_code *code) {
    int32_t next = 0, count = 0;
    size_t filled = 0;
    for (int length = 1; length <= HUFFMAN_LONGEST; length++, next *= 2) {
        code->offsets[length] = count - next;
        for (int i = 0; i < table->bits[length]; i++, next++, count++) {
            huffman_symbol symbol = code->symbols[count] = symbol_of(table->huffval[count], length);
            while (length <= HUFFMAN_PEEK && filled < (size_t)(next + 1) << (HUFFMAN_PEEK - length)) {
                code->short_codes[filled++] = symbol;
            }
        }
        code->ends[length] = next << (HUFFMAN_LONGEST - length);
    }
    memset(code->short_codes + filled, 0, sizeof code->short_codes - filled * sizeof *code->short_codes);
}

// Joins the symbols whose codes lie within the bits that are looked up.
static void list_leaps(huffman_code *code) {
    for (size_t bits = 0; bits < TD_COUNT(code->leaps); bits++) {
        huffman_leap leap = {.lead = HUFFMAN_LAST};
        while (leap.length < HUFFMAN_PEEK && leap.step < HUFFMAN_LAST) {
            huffman_symbol next = code->short_codes[(bits << leap.length) % TD_COUNT(code->short_codes)];
            if (!next.length || leap.length + next.code_length > HUFFMAN_PEEK) {
                break;
            }
            leap = (huffman_leap){(uint8_t)(leap.length + next.length), leap.step,
                                  (uint8_t)(leap.step + next.step)};
        }
        code->leaps[bits] = leap;
    }
}

static const huffman_code *code_for(j_decompress_ptr jpeg, bool is_ac, int number, huffman_code **known) {
    if (!known[number]) {
        known[number] = jpeg->mem->alloc_small((j_common_ptr)jpeg, JPOOL_IMAGE, sizeof(huffman_code));
        list_codes((is_ac ? jpeg->ac_huff_tbl_ptrs : jpeg->dc_huff_tbl_ptrs)[number], known[number]);
        if (is_ac) {
            list_leaps(known[number]);
        }
    }
    return known[number];
}

// `rest` is at a byte 0xFF. After any more of them, a 0 makes it a coded byte, and all else a marker.
static void read_escape(j_decompress_ptr jpeg, scan_reader *scan) {
    td_string *rest = scan->rest;
    while (rest->size >= 2 && (uint8_t)rest->data[1] == 0xFF &&
           !td_is_cancelled(jpeg_library_context((j_common_ptr)jpeg))) {
        *rest = image_after(*rest, 1);
    }
    scan->marker = rest->size < 2 ? JPEG_EOI : (uint8_t)rest->data[1];
    if (!scan->marker) {
        scan->bytes[scan->size++] = 0xFF;
        *rest = image_after(*rest, 2);
    }
}

static void top_up(j_decompress_ptr jpeg, scan_reader *scan) {
    td_string *rest = scan->rest;
    scan->size -= scan->position / 8;
    memmove(scan->bytes, scan->bytes + scan->position / 8, scan->size);
    scan->position %= 8;
    while (scan->size < BUFFER_BYTES && !scan->marker) {
        size_t reach = TD_MIN(rest->size, BUFFER_BYTES - scan->size);
        const char *escape = memchr(rest->data, 0xFF, reach);
        size_t plain = escape ? (size_t)(escape - rest->data) : reach;
        memcpy(scan->bytes + scan->size, rest->data, plain);
        scan->size += plain;
        *rest = image_after(*rest, plain);
        if (escape || !rest->size) {
            read_escape(jpeg, scan);
        }
    }
    jpeg->progress->progress_monitor((j_common_ptr)jpeg);
}

// Stray bytes before the marker do no harm.
static void restart(j_decompress_ptr jpeg, scan_reader *scan) {
    for (scan->size = scan->position = 0; !scan->marker; scan->size = 0) {
        top_up(jpeg, scan);
    }
    int number = (int)(scan->restarts++ % RESTART_MARKERS);
    if (scan->marker != JPEG_RST0 + number) {
        ERREXIT2(jpeg, JWRN_MUST_RESYNC, scan->marker, number);
    }
    *scan->rest = image_after(*scan->rest, 2);
    scan->marker = 0;
    scan->units_since_restart = 0;
    memset(scan->levels, 0, sizeof scan->levels);
}

// libjpeg gives no blocks for the rows that it skips, and ignores those beside its crop.
static boolean read_unit(j_decompress_ptr jpeg, JBLOCKROW *blocks) {
    scan_reader *scan = (scan_reader *)jpeg->entropy;
    if (jpeg->restart_interval && scan->units_since_restart == jpeg->restart_interval) {
        restart(jpeg, scan);
    }
    if (!scan->marker && scan->size - scan->position / 8 < UNIT_BYTES) {
        top_up(jpeg, scan);
    }
    bool shows = scan->column >= jpeg->master->first_iMCU_col && scan->column <= jpeg->master->last_iMCU_col;
    bool is_read = scan->kernels->read(scan->bytes, &scan->position, scan->blocks,
                                       (size_t)jpeg->blocks_in_MCU, shows ? blocks : NULL);
    if (scan->position + (is_read ? 0 : HUFFMAN_LONGEST) > scan->size * 8) {
        ERREXIT(jpeg, JWRN_HIT_MARKER);
    }
    if (!is_read) {
        ERREXIT(jpeg, JWRN_HUFF_BAD_CODE);
    }
    scan->units_since_restart++;
    scan->column = scan->column + 1 < jpeg->MCUs_per_row ? scan->column + 1 : 0;
    return TRUE;
}

bool jpeg_codes_are_plain(j_decompress_ptr jpeg) {
    return !jpeg->arith_code && !jpeg_has_multiple_scans(jpeg);
}

void jpeg_codes_take_over(j_decompress_ptr jpeg, td_string *rest) {
    scan_reader *scan = jpeg->mem->alloc_small((j_common_ptr)jpeg, JPOOL_IMAGE, sizeof *scan);
    *scan = (scan_reader){.library = *jpeg->entropy,
                          .kernels = huffman_kernels(jpeg_library_context((j_common_ptr)jpeg)),
                          .rest = rest};
    huffman_code *dc[NUM_HUFF_TBLS] = {0}, *ac[NUM_HUFF_TBLS] = {0};
    for (int i = 0; i < jpeg->blocks_in_MCU; i++) {
        const jpeg_component_info *channel = jpeg->cur_comp_info[jpeg->MCU_membership[i]];
        // A block that becomes one pixel is its DC coefficient.
        scan->blocks[i] = (huffman_block){
            code_for(jpeg, false, channel->dc_tbl_no, dc), code_for(jpeg, true, channel->ac_tbl_no, ac),
            &scan->levels[jpeg->MCU_membership[i]], channel->MCU_sample_width > channel->MCU_width};
    }
    scan->library.decode_mcu = read_unit;
    jpeg->entropy = &scan->library;
}
