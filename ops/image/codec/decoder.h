// Decoding any of the image formats, row by row. Sizes and rows are as the file stores them, before any turn.
#ifndef OPS_IMAGE_CODEC_DECODER_H
#define OPS_IMAGE_CODEC_DECODER_H

#include "tensord/image.h"

// In the order of decode_image's words.
typedef enum { IMAGE_RGB, IMAGE_BGR, IMAGE_GRAY, IMAGE_RGBA, IMAGE_STORED } image_mode;

// How to make the stored image upright: first reverse its axes as said, then swap them.
typedef struct {
    bool flips_rows, flips_columns, transposes;
} image_turn;

typedef struct {
    td_string file;
    td_image_format format;
    size_t height, width;
    image_turn turn;
    // What IMAGE_STORED gives: 1 to 4 channels of TD_UINT8 or TD_UINT16. The other modes give TD_UINT8.
    size_t stored_channels;
    td_dtype stored_dtype;
    // It has an alpha channel or a transparent colour.
    bool has_alpha;
    // How often decoding goes over the image: the scans of a JPEG, and else 1.
    size_t passes;
    // Rows above a window cost much less than those in it, and no memory.
    bool skips_rows;
} image_header;

typedef struct {
    size_t top, left, height, width;
} image_window;

typedef struct {
    image_mode mode;
    // 1, or for a JPEG 2, 4 or 8. The image's sizes are divided by it, and rounded up.
    size_t reduction;
    // The part of the reduced image that is needed. Its pixels equal those of a whole decode.
    image_window window;
    // Red, green and blue to put under transparency, or NULL. It is for the modes that have no alpha.
    const uint8_t *background;
} image_request;

// `count` rows of the window from its row `first` on, `stride` bytes apart, each starting at its left edge.
typedef struct {
    const uint8_t *pixels;
    size_t first, count, stride;
} image_rows;

// The rows come in order, on the decoding thread, and last until it returns. False stops the decoding,
// which then fails with the error as this has left it.
typedef bool image_rows_fn(td_context *context, void *argument, const image_rows *rows);

// Decodes no pixel. A file of no format that is read is refused by name.
TD_CHECKED bool image_read_header(td_context *context, td_string file, image_header *header);

// The bytes of one pixel in this mode. Only IMAGE_STORED needs the header.
size_t image_pixel_size(const image_header *header, image_mode mode);

// A damaged or cut-off file is TD_MALFORMED_BODY, whatever the window.
TD_CHECKED bool image_decode_rows(td_context *context, const image_header *header,
                                  const image_request *request, image_rows_fn *take, void *argument);

#endif
