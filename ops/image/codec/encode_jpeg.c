#include "ops/image/codec/encode.h"
#include "ops/image/codec/jpeg_library.h"

#define QUALITY 95

typedef struct {
    struct jpeg_destination_mgr base;
    image_encoding *encoding;
} destination;

static void offer_room(j_compress_ptr jpeg) {
    image_encoding *encoding = ((destination *)jpeg->dest)->encoding;
    if (!image_encoding_reserve(jpeg_library_context((j_common_ptr)jpeg), encoding, 1)) {
        jpeg_library_escape((j_common_ptr)jpeg);
    }
    jpeg->dest->next_output_byte = encoding->bytes + encoding->size;
    jpeg->dest->free_in_buffer = encoding->capacity - encoding->size;
}

static boolean offer_more_room(j_compress_ptr jpeg) {
    image_encoding *encoding = ((destination *)jpeg->dest)->encoding;
    encoding->size = encoding->capacity;
    offer_room(jpeg);
    return TRUE;
}

static void note_size(j_compress_ptr jpeg) {
    image_encoding *encoding = ((destination *)jpeg->dest)->encoding;
    encoding->size = encoding->capacity - jpeg->dest->free_in_buffer;
}

static bool write_file(td_context *context, j_common_ptr common, void *argument) {
    (void)context;
    j_compress_ptr jpeg = (j_compress_ptr)common;
    const image_encoding *encoding = ((destination *)argument)->encoding;
    jpeg->dest = argument;
    jpeg->image_height = (JDIMENSION)encoding->height;
    jpeg->image_width = (JDIMENSION)encoding->width;
    jpeg->input_components = (int)encoding->channels;
    jpeg->in_color_space = encoding->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, QUALITY, TRUE);
    // Colour at half the resolution would smear the edges of masks and boxes.
    jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(jpeg, TRUE);
    while (jpeg->next_scanline < jpeg->image_height) {
        jpeg_write_scanlines(jpeg, &(JSAMPROW){image_encoding_row(encoding, jpeg->next_scanline)}, 1);
    }
    jpeg_finish_compress(jpeg);
    return true;
}

bool image_encode_jpeg(td_context *context, image_encoding *encoding) {
    struct jpeg_compress_struct jpeg = {0};
    destination file = {{.init_destination = offer_room,
                         .empty_output_buffer = offer_more_room,
                         .term_destination = note_size},
                        encoding};
    return jpeg_library_run(context, (j_common_ptr)&jpeg, false, write_file, &file);
}
