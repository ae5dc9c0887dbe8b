// A PNG's pixels. Every row is decoded whatever the window, since each depends on the one above.
#include "ops/image/codec/formats.h"
#include "ops/image/codec/png_library.h"

// A row cannot be cancelled halfway.
#define MAX_WIDTH 1000000

// The library reads 8 kB at a time.
static void feed(png_structp png, png_bytep to, size_t size) {
    td_string *rest = png_get_io_ptr(png);
    if (!td_keep_going(png_library_context(png))) {
        png_longjmp(png, 1);
    }
    if (size > rest->size) {
        png_error(png, "it ends early");
    }
    memcpy(to, rest->data, size);
    *rest = image_after(*rest, size);
}

// Chunks that pixels do not depend on are passed over, whatever their size.
static void read_info(png_structp png, png_infop info) {
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_chunk_malloc_max(png, 0);
    png_set_user_limits(png, MAX_WIDTH, PNG_UINT_31_MAX);
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_WARN_DISCARD);
    // Some encoders declare a smaller window than they use.
    png_set_option(png, PNG_MAXIMUM_INFLATE_WINDOW, PNG_OPTION_ON);
    png_read_info(png, info);
}

static void ask_for_mode(png_structp png, image_mode mode) {
    if (mode == IMAGE_STORED) {
        png_set_packing(png);
        png_set_swap(png);
        return;
    }
    png_set_expand(png);
    png_set_strip_16(png);
    png_set_gray_to_rgb(png);
    if (mode == IMAGE_RGBA) {
        png_set_add_alpha(png, 0xFF, PNG_FILLER_AFTER);
    } else {
        png_set_strip_alpha(png);
    }
    if (mode == IMAGE_BGR) {
        png_set_bgr(png);
    }
}

// With no `rows` they are dropped.
static bool read_rows(td_context *context, png_structp png, uint8_t *rows, size_t count, size_t stride) {
    for (size_t row = 0; row < count; row++) {
        if (!td_keep_going(context)) {
            return false;
        }
        png_read_row(png, rows ? rows + row * stride : NULL, NULL);
    }
    return true;
}

static bool give_interlaced(td_context *context, png_structp png, const image_decoding *decoding,
                            size_t stride) {
    uint8_t *image = td_allocate(context, decoding->header->height, stride);
    bool read = image != NULL;
    for (int pass = 0; read && pass < PNG_INTERLACE_ADAM7_PASSES; pass++) {
        read = read_rows(context, png, image, decoding->header->height, stride);
    }
    return read && image_give_window(context, decoding, image);
}

static bool give_bands(td_context *context, png_structp png, const image_decoding *decoding, size_t stride) {
    const image_window *window = &decoding->request.window;
    size_t band_height = TD_MIN(image_band_height(stride), window->height);
    uint8_t *band = td_allocate(context, band_height, stride);
    if (!band || !read_rows(context, png, NULL, window->top, 0)) {
        return false;
    }
    image_rows rows = {.pixels = band + window->left * (stride / decoding->header->width), .stride = stride};
    for (; rows.first < window->height; rows.first += rows.count) {
        rows.count = TD_MIN(band_height, window->height - rows.first);
        if (!read_rows(context, png, band, rows.count, stride) ||
            !decoding->take(context, decoding->argument, &rows)) {
            return false;
        }
    }
    return read_rows(context, png, NULL, decoding->header->height - window->top - window->height, 0);
}

static bool decode(td_context *context, png_structp png, png_infop info, void *argument) {
    const image_decoding *decoding = argument;
    td_string rest = decoding->header->file;
    png_set_read_fn(png, &rest, feed);
    read_info(png, info);
    ask_for_mode(png, decoding->request.mode);
    bool is_interlaced = png_set_interlace_handling(png) > 1;
    png_read_update_info(png, info);
    size_t stride = decoding->header->width * image_pixel_size(decoding->header, decoding->request.mode);
    if (png_get_rowbytes(png, info) != stride) {
        return td_fail(context, TD_INTERNAL, "libpng gives rows of an unexpected size");
    }
    if (!(is_interlaced ? give_interlaced : give_bands)(context, png, decoding, stride)) {
        return false;
    }
    png_read_end(png, NULL);
    return true;
}

bool image_decode_png(td_context *context, image_decoding *decoding) {
    if (decoding->header->width > MAX_WIDTH) {
        return td_fail(context, TD_TOO_LARGE, "the PNG is %zu pixels wide, and at most %d are read",
                       decoding->header->width, MAX_WIDTH);
    }
    return png_library_run(context, true, decode, decoding);
}
