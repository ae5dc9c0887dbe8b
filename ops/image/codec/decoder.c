// Picks the format's decoder, and makes the modes that it does not give itself.
#include "ops/image/codec/formats.h"
#include "ops/kernels/colours.h"

#define FORMATS_READ "JPEG, PNG and WebP"
// Decoding a pixel takes about as long as moving this many bytes, and a further pass an eighth of that.
#define WORK_PER_PIXEL 24

static const struct {
    bool (*read_header)(td_context *context, image_header *header);
    bool (*decode)(td_context *context, image_decoding *decoding);
} formats[] = {
    [TD_JPEG] = {image_read_jpeg_header, image_decode_jpeg},
    [TD_PNG] = {image_read_png_header, image_decode_png},
    [TD_WEBP] = {image_read_webp_header, image_decode_webp},
};

static bool refuse_format(td_context *context, td_string file) {
    const char *name = td_image_foreign_name(file);
    if (name) {
        return td_fail(context, TD_UNSUPPORTED_FORMAT, "%s images are not read, only " FORMATS_READ, name);
    }
    return td_fail(context, TD_MALFORMED_BODY, "the %zu bytes are not an image; " FORMATS_READ " are read",
                   file.size);
}

bool image_read_header(td_context *context, td_string file, image_header *header) {
    *header = (image_header){
        .file = file, .format = td_image_recognise(file), .stored_dtype = TD_UINT8, .passes = 1};
    if (header->format == TD_NO_IMAGE) {
        return refuse_format(context, file);
    }
    td_scope scope = td_scope_open(context);
    bool read = formats[header->format].read_header(context, header);
    td_scope_close(context, scope);
    return read;
}

size_t image_pixel_size(const image_header *header, image_mode mode) {
    if (mode == IMAGE_STORED) {
        return header->stored_channels * td_dtype_size(header->stored_dtype);
    }
    return mode == IMAGE_GRAY ? 1 : mode == IMAGE_RGBA ? 4 : 3;
}

bool image_give_window(td_context *context, const image_decoding *decoding, const uint8_t *image) {
    const image_window *window = &decoding->request.window;
    size_t pixel_size = image_pixel_size(decoding->header, decoding->request.mode);
    image_rows rows = {.stride = decoding->header->width * pixel_size};
    for (; rows.first < window->height; rows.first += rows.count) {
        rows.count = TD_MIN(image_band_height(rows.stride), window->height - rows.first);
        rows.pixels = image + (window->top + rows.first) * rows.stride + window->left * pixel_size;
        if (!td_keep_going(context) || !decoding->take(context, decoding->argument, &rows)) {
            return false;
        }
    }
    return true;
}

typedef struct {
    image_decoding wanted;
    colour_change change;
    uint8_t *band;
    size_t stride;
} recolouring;

static bool recolour(td_context *context, void *argument, const image_rows *rows) {
    const recolouring *step = argument;
    for (size_t row = 0; row < rows->count; row++) {
        colour_kernels(context)->change(&step->change, rows->pixels + row * rows->stride,
                                        step->wanted.request.window.width, step->band + row * step->stride);
    }
    return step->wanted.take(context, step->wanted.argument,
                             &(image_rows){step->band, rows->first, rows->count, step->stride});
}

// The mode in which the format's decoder must give the pixels.
static image_mode source_mode(const image_header *header, const image_request *request) {
    if (request->mode == IMAGE_STORED ||
        (request->mode == IMAGE_GRAY && header->format == TD_JPEG && header->stored_channels == 1)) {
        return IMAGE_STORED;
    }
    if (header->has_alpha && (request->mode == IMAGE_RGBA || request->background)) {
        return IMAGE_RGBA;
    }
    return request->mode == IMAGE_BGR ? IMAGE_BGR : IMAGE_RGB;
}

static bool decode(td_context *context, image_decoding decoding) {
    const image_header *header = decoding.header;
    image_mode wanted = decoding.request.mode, source = source_mode(header, &decoding.request);
    recolouring step = {.wanted = decoding,
                        .change = {image_pixel_size(header, source), image_pixel_size(header, wanted),
                                   wanted == IMAGE_BGR, decoding.request.background},
                        .stride = decoding.request.window.width * image_pixel_size(header, wanted)};
    decoding.request.mode = source;
    if (source != wanted && source != IMAGE_STORED) {
        step.band =
            td_allocate(context, TD_MIN(IMAGE_BAND_ROWS, decoding.request.window.height), step.stride);
        if (!step.band) {
            return false;
        }
        decoding.take = recolour;
        decoding.argument = &step;
    }
    return formats[header->format].decode(context, &decoding);
}

bool image_decode_rows(td_context *context, const image_header *header, const image_request *request,
                       image_rows_fn *take, void *argument) {
    size_t pixels = TD_MIN(header->height * header->width, UINT32_MAX);
    td_scope scope = td_scope_open(context);
    bool decoded = td_expect_work(context, pixels * WORK_PER_PIXEL * (7 + header->passes) / 8) &&
                   decode(context, (image_decoding){header, *request, take, argument});
    td_scope_close(context, scope);
    return decoded;
}
