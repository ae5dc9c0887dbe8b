// A JPEG's pixels. Only the window goes through the inverse DCT, but all codes are read, to find any damage.
#include "ops/image/codec/formats.h"
#include "ops/image/codec/jpeg_codes.h"

#include <jerror.h>

// Skipping rows calls no progress monitor, so the file is fed in pieces, and the cancel flag read between
// them.
#define FEED_SIZE ((size_t)256 << 10)
// Upsampling takes the edge of a crop for the edge of the image. This margin keeps that away from the window.
#define CROP_MARGIN 8

typedef struct {
    struct jpeg_source_mgr library;
    td_string rest;
} file_source;

static boolean feed(j_decompress_ptr jpeg) {
    file_source *source = (file_source *)jpeg->src;
    jpeg->progress->progress_monitor((j_common_ptr)jpeg);
    if (!source->rest.size) {
        ERREXIT(jpeg, JWRN_JPEG_EOF);
    }
    source->library.next_input_byte = (const JOCTET *)source->rest.data;
    source->library.bytes_in_buffer = TD_MIN(source->rest.size, FEED_SIZE);
    source->rest = image_after(source->rest, FEED_SIZE);
    return TRUE;
}

static void skip_bytes(j_decompress_ptr jpeg, long count) {
    size_t left = (size_t)TD_MAX(count, 0);
    while (left > jpeg->src->bytes_in_buffer) {
        left -= jpeg->src->bytes_in_buffer;
        feed(jpeg);
    }
    jpeg->src->next_input_byte += left;
    jpeg->src->bytes_in_buffer -= left;
}

static void do_nothing(j_decompress_ptr jpeg) {
    (void)jpeg;
}

static J_COLOR_SPACE colour_space(const image_decoding *decoding) {
    image_mode mode = decoding->request.mode;
    if (decoding->header->stored_channels == 4) {
        return JCS_CMYK;
    }
    if (decoding->header->stored_channels == 1 && mode == IMAGE_STORED) {
        return JCS_GRAYSCALE;
    }
    return mode == IMAGE_BGR ? JCS_EXT_BGR : JCS_EXT_RGB;
}

// Gives the image's column at which rows will start. The library's crop changes pixels inside the margin too
// where it smooths the blocks of a progressive file, or stretches a channel to more than twice its size.
static size_t crop_columns(j_decompress_ptr jpeg, const image_window *window) {
    if (jpeg->progressive_mode || jpeg->max_h_samp_factor > 2 || jpeg->max_v_samp_factor > 2) {
        return 0;
    }
    JDIMENSION left = (JDIMENSION)(window->left - TD_MIN(window->left, CROP_MARGIN));
    JDIMENSION width =
        (JDIMENSION)TD_MIN(window->left + window->width + CROP_MARGIN, jpeg->output_width) - left;
    jpeg_crop_scanline(jpeg, &left, &width);
    return left;
}

static void read_rows(j_decompress_ptr jpeg, JSAMPARRAY rows, size_t count) {
    for (size_t done = 0; done < count;) {
        done += jpeg_read_scanlines(jpeg, rows + done, (JDIMENSION)(count - done));
    }
}

// Arithmetic codes can fill an image from a few bytes, so a skip through them could not be cancelled. And the
// library loses its place in a skip where a channel is stretched to more than twice its height.
static void skip_to(j_decompress_ptr jpeg, JSAMPARRAY scratch, size_t row) {
    if (row > jpeg->output_scanline && !jpeg->arith_code && jpeg->max_v_samp_factor <= 2) {
        jpeg_skip_scanlines(jpeg, (JDIMENSION)row - jpeg->output_scanline);
    }
    while (jpeg->output_scanline < row) {
        read_rows(jpeg, scratch, 1);
    }
}

// Files store inks inverted, as Photoshop began to. The row is converted where it lies.
static void convert_inks(uint8_t *row, size_t width, image_mode mode) {
    if (mode == IMAGE_STORED) {
        for (size_t i = 0; i < 4 * width; i++) {
            row[i] = (uint8_t)~row[i];
        }
        return;
    }
    for (size_t x = 0; x < width; x++) {
        uint8_t inks[4];
        memcpy(inks, row + 4 * x, sizeof inks);
        for (size_t c = 0; c < 3; c++) {
            row[3 * x + (mode == IMAGE_BGR ? 2 - c : c)] = (uint8_t)((inks[c] * inks[3] + 127) / 255);
        }
    }
}

static bool give_window(td_context *context, j_decompress_ptr jpeg, const image_decoding *decoding) {
    const image_window *window = &decoding->request.window;
    size_t offset = (window->left - crop_columns(jpeg, window)) * (size_t)jpeg->output_components;
    size_t row_size = (size_t)jpeg->output_width * (size_t)jpeg->output_components;
    JSAMPARRAY band =
        jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, (JDIMENSION)row_size, IMAGE_BAND_ROWS);
    image_rows rows = {.pixels = band[0] + offset, .stride = (size_t)(band[1] - band[0])};
    skip_to(jpeg, band, window->top);
    for (; rows.first < window->height; rows.first += rows.count) {
        // Bands end where the library's own do, which spares it a copy.
        rows.count =
            TD_MIN(IMAGE_BAND_ROWS - jpeg->output_scanline % IMAGE_BAND_ROWS, window->height - rows.first);
        read_rows(jpeg, band, rows.count);
        for (size_t row = 0; row < rows.count && jpeg->out_color_space == JCS_CMYK; row++) {
            convert_inks(band[row] + offset, window->width, decoding->request.mode);
        }
        if (!decoding->take(context, decoding->argument, &rows)) {
            return false;
        }
    }
    // A skip to the very end would read nothing.
    if (jpeg->output_scanline < jpeg->output_height) {
        skip_to(jpeg, band, jpeg->output_height - 1);
        read_rows(jpeg, band, 1);
    }
    return jpeg_finish_decompress(jpeg);
}

static bool decode(td_context *context, j_common_ptr common, void *argument) {
    const image_decoding *decoding = argument;
    const image_header *header = decoding->header;
    j_decompress_ptr jpeg = (j_decompress_ptr)common;
    file_source *source = common->mem->alloc_small(common, JPOOL_PERMANENT, sizeof *source);
    *source = (file_source){{NULL, 0, do_nothing, feed, skip_bytes, jpeg_resync_to_restart, do_nothing},
                            header->file};
    jpeg->src = &source->library;
    jpeg_read_header(jpeg, TRUE);
    if (jpeg->image_height != header->height || jpeg->image_width != header->width ||
        (size_t)jpeg->num_components != header->stored_channels) {
        return td_fail(context, TD_MALFORMED_BODY, "the JPEG is damaged: its segments overlap");
    }
    jpeg->out_color_space = colour_space(decoding);
    jpeg->scale_denom = (unsigned)decoding->request.reduction;
    jpeg_start_decompress(jpeg);
    if (jpeg_codes_are_plain(jpeg)) {
        size_t unread = source->library.bytes_in_buffer + source->rest.size;
        source->rest = image_after(header->file, header->file.size - unread);
        source->library.bytes_in_buffer = 0;
        jpeg_codes_take_over(jpeg, &source->rest);
    }
    return give_window(context, jpeg, decoding);
}

bool image_decode_jpeg(td_context *context, image_decoding *decoding) {
    struct jpeg_decompress_struct jpeg = {0};
    return jpeg_library_run(context, (j_common_ptr)&jpeg, true, decode, decoding);
}
