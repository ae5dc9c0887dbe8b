#include "tests/unit/support/image_files.h"

#include "tests/unit/support/support.h"

#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>
#include <png.h>
#include <webp/encode.h>

const image_kind image_kinds[] = {
    {TD_JPEG, .channels = 1},
    {TD_JPEG, 1, .across = 2, .down = 2},
    {TD_JPEG, .channels = 3},
    {TD_JPEG, 3, .across = 2},
    {TD_JPEG, 3, .down = 2},
    {TD_JPEG, 3, .across = 2, .down = 2, .orientation = 6},
    {TD_JPEG, 3, .across = 2, .down = 2, .has_restarts = true},
    {TD_JPEG, 3, .across = 2, .down = 2, .is_progressive = true},
    {TD_JPEG, 3, .across = 2, .down = 2, .is_arithmetic = true},
    {TD_JPEG, 3, .across = 3},
    {TD_JPEG, 3, .across = 4},
    {TD_JPEG, 3, .across = 4, .down = 2},
    {TD_JPEG, 3, .across = 2, .down = 4},
    {TD_JPEG, 3, .down = 4},
    {TD_JPEG, 3, .is_progressive = true, .is_arithmetic = true},
    {TD_JPEG, 4, .across = 2, .down = 2},
    {TD_PNG, .channels = 1},
    {TD_PNG, 2, .is_progressive = true},
    {TD_PNG, 3, .orientation = 7},
    {TD_PNG, .channels = 4},
    {TD_WEBP, .channels = 3},
    {TD_WEBP, .channels = 4},
    {TD_WEBP, 3, .is_lossy = true},
    {TD_WEBP, 4, .is_lossy = true},
};
const size_t image_kind_count = TD_COUNT(image_kinds);

typedef struct {
    image_kind kind;
    size_t height, width, stride;
    uint8_t *pixels;
    uint8_t exif[32];
} picture;

#define EXIF_PREFIX_SIZE 6

static void write_jpeg(const picture *image, FILE *out) {
    image_kind kind = image->kind;
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, out);
    jpeg.image_height = (JDIMENSION)image->height;
    jpeg.image_width = (JDIMENSION)image->width;
    jpeg.input_components = kind.channels;
    jpeg.in_color_space = kind.channels == 1 ? JCS_GRAYSCALE : kind.channels == 3 ? JCS_RGB : JCS_CMYK;
    jpeg_set_defaults(&jpeg);
    jpeg.comp_info[0].h_samp_factor = TD_MAX(kind.across, 1);
    jpeg.comp_info[0].v_samp_factor = TD_MAX(kind.down, 1);
    jpeg.arith_code = kind.is_arithmetic;
    jpeg.restart_interval = kind.has_restarts ? 3 : 0;
    if (kind.is_progressive) {
        jpeg_simple_progression(&jpeg);
    }
    jpeg_start_compress(&jpeg, TRUE);
    if (kind.orientation) {
        jpeg_write_marker(&jpeg, JPEG_APP0 + 1, image->exif, sizeof image->exif);
    }
    for (size_t y = 0; y < image->height; y++) {
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){image->pixels + y * image->stride}, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
}

static void write_png(picture *image, FILE *out) {
    static const int colours[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                  PNG_COLOR_TYPE_RGBA};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, out);
    png_set_IHDR(png, info, (uint32_t)image->width, (uint32_t)image->height, 8,
                 colours[image->kind.channels - 1], image->kind.is_progressive, 0, 0);
    if (image->kind.orientation) {
        png_set_eXIf_1(png, info, sizeof image->exif - EXIF_PREFIX_SIZE, image->exif + EXIF_PREFIX_SIZE);
    }
    png_write_info(png, info);
    for (int passes = png_set_interlace_handling(png); passes > 0; passes--) {
        for (size_t y = 0; y < image->height; y++) {
            png_write_row(png, image->pixels + y * image->stride);
        }
    }
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
}

static int append_webp(const uint8_t *bytes, size_t size, const WebPPicture *webp) {
    return fwrite(bytes, 1, size, webp->custom_ptr) == size;
}

static void write_webp(const picture *image, FILE *out) {
    WebPConfig config;
    WebPPicture webp;
    assert_true(WebPConfigInit(&config) && WebPPictureInit(&webp));
    config.lossless = webp.use_argb = !image->kind.is_lossy;
    config.exact = 1;
    config.method = 1;
    webp.height = (int)image->height;
    webp.width = (int)image->width;
    webp.writer = append_webp;
    webp.custom_ptr = out;
    assert_true((image->kind.channels == 4 ? WebPPictureImportRGBA
                                           : WebPPictureImportRGB)(&webp, image->pixels, (int)image->stride));
    assert_true(WebPEncode(&config, &webp));
    WebPPictureFree(&webp);
}

image_sample image_sample_of(td_context *context, image_kind kind, size_t height, size_t width) {
    test_random random = {height * 1000 + width};
    int64_t shape[] = {(int64_t)height, (int64_t)width, kind.channels};
    picture image = {kind,
                     height,
                     width,
                     width * (size_t)kind.channels,
                     random_tensor(context, &random, TD_UINT8, 3, shape).data,
                     "Exif\0\0MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1"};
    image.exif[25] = (uint8_t)kind.orientation;
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    assert_non_null(out);
    if (kind.format == TD_JPEG) {
        write_jpeg(&image, out);
    } else if (kind.format == TD_PNG) {
        write_png(&image, out);
    } else {
        write_webp(&image, out);
    }
    assert_int_equal(fclose(out), 0);
    td_tensor file = tensor_of(context, TD_UINT8, 1, &(int64_t){(int64_t)size}, bytes);
    free(bytes);
    return (image_sample){{file.data, size}, image.pixels};
}
