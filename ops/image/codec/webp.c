// A WebP's header and pixels. libwebp gives no single rows, so the whole image is in memory.
#include "ops/image/codec/formats.h"
#include "ops/image/codec/webp_library.h"

#include <webp/decode.h>
#include <webp/demux.h>

typedef struct {
    const image_decoding *decoding;
    uint8_t *pixels;
} webp_canvas;

static bool damaged(td_context *context, const char *part) {
    return td_fail(context, TD_MALFORMED_BODY, "the WebP is damaged: its %s cannot be read", part);
}

static WebPDemuxer *open_chunks(td_string file) {
    return WebPDemux(&(WebPData){(const uint8_t *)file.data, file.size});
}

static td_string find_chunk(const WebPDemuxer *chunks, const char *type) {
    WebPChunkIterator found;
    return WebPDemuxGetChunk(chunks, type, 1, &found)
               ? (td_string){(const char *)found.chunk.bytes, found.chunk.size}
               : (td_string){"", 0};
}

static bool read_header(td_context *context, void *argument) {
    image_header *header = argument;
    td_string file = header->file;
    if (image_little_number_at(file, 4, 4) > file.size - 8) {
        return td_fail(context, TD_MALFORMED_BODY, "the WebP is cut off: it is shorter than its header says");
    }
    const WebPDemuxer *chunks = open_chunks(file);
    WebPBitstreamFeatures features;
    if (!chunks || WebPGetFeatures((const uint8_t *)file.data, file.size, &features) != VP8_STATUS_OK) {
        return damaged(context, "chunks");
    }
    header->height = WebPDemuxGetI(chunks, WEBP_FF_CANVAS_HEIGHT);
    header->width = WebPDemuxGetI(chunks, WEBP_FF_CANVAS_WIDTH);
    header->has_alpha = features.has_alpha;
    header->stored_channels = 3 + header->has_alpha;
    header->turn = image_find_turn(find_chunk(chunks, "EXIF"), find_chunk(chunks, "XMP "));
    return true;
}

bool image_read_webp_header(td_context *context, image_header *header) {
    return webp_library_run(context, read_header, header);
}

// An animation's first frame may cover only a part of the canvas. The rest is transparent black.
static bool clear_canvas(td_context *context, uint8_t *pixels, size_t height, size_t stride) {
    for (size_t row = 0; row < height && !td_is_cancelled(context); row++) {
        memset(pixels + row * stride, 0, stride);
    }
    return td_keep_going(context);
}

static bool decode(td_context *context, void *argument) {
    const webp_canvas *canvas = argument;
    const image_header *header = canvas->decoding->header;
    image_mode mode = canvas->decoding->request.mode;
    size_t pixel_size = image_pixel_size(header, mode), stride = header->width * pixel_size;
    WebPIterator frame;
    WebPDecoderConfig config;
    if (!WebPDemuxGetFrame(open_chunks(header->file), 1, &frame) || !WebPInitDecoderConfig(&config)) {
        return damaged(context, "first frame");
    }
    bool covers_canvas = (size_t)frame.height == header->height && (size_t)frame.width == header->width;
    if (!covers_canvas && !clear_canvas(context, canvas->pixels, header->height, stride)) {
        return false;
    }
    size_t offset = (size_t)frame.y_offset * stride + (size_t)frame.x_offset * pixel_size;
    config.output.colorspace = pixel_size == 4 ? MODE_RGBA : mode == IMAGE_BGR ? MODE_BGR : MODE_RGB;
    config.output.is_external_memory = 1;
    config.output.u.RGBA =
        (WebPRGBABuffer){canvas->pixels + offset, (int)stride, header->height * stride - offset};
    return (WebPDecode(frame.fragment.bytes, frame.fragment.size, &config) == VP8_STATUS_OK &&
            config.output.height == frame.height && config.output.width == frame.width) ||
           damaged(context, "pixels");
}

bool image_decode_webp(td_context *context, image_decoding *decoding) {
    const image_header *header = decoding->header;
    size_t stride = header->width * image_pixel_size(header, decoding->request.mode);
    webp_canvas canvas = {decoding, td_allocate(context, header->height, stride)};
    return canvas.pixels && webp_library_run(context, decode, &canvas) &&
           image_give_window(context, decoding, canvas.pixels);
}
