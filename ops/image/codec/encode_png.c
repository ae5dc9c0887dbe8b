#include "ops/image/codec/encode.h"
#include "ops/image/codec/png_library.h"

#include <zlib.h>

static void append(png_structp png, png_bytep bytes, size_t size) {
    image_encoding *encoding = png_get_io_ptr(png);
    if (!image_encoding_reserve(png_library_context(png), encoding, size)) {
        png_longjmp(png, 1);
    }
    memcpy(encoding->bytes + encoding->size, bytes, size);
    encoding->size += size;
}

static void flush_nothing(png_structp png) {
    (void)png;
}

static bool write_file(td_context *context, png_structp png, png_infop info, void *argument) {
    static const int colours[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                  PNG_COLOR_TYPE_RGB_ALPHA};
    const image_encoding *encoding = argument;
    png_set_write_fn(png, argument, append, flush_nothing);
    png_set_IHDR(png, info, (png_uint_32)encoding->width, (png_uint_32)encoding->height,
                 encoding->pixels->dtype == TD_UINT16 ? 16 : 8, colours[encoding->channels - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    // One filter and runs alone suit photos and masks, and spare the search among filters and matches.
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
    png_set_compression_level(png, Z_BEST_SPEED);
    png_set_compression_strategy(png, Z_RLE);
    png_write_info(png, info);
    png_set_swap(png);
    for (size_t row = 0; row < encoding->height; row++) {
        if (!td_keep_going(context)) {
            return false;
        }
        png_write_row(png, image_encoding_row(encoding, row));
    }
    png_write_end(png, NULL);
    return true;
}

bool image_encode_png(td_context *context, image_encoding *encoding) {
    return png_library_run(context, false, write_file, encoding);
}
