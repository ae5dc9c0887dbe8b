// One walk over a PNG's chunks. The orientation may stand after the pixels, where libpng would come too late.
#define ZLIB_CONST
#include "ops/image/codec/formats.h"

#include <png.h>
#include <zlib.h>

#define SIGNATURE_SIZE 8
// A chunk's length, type and checksum.
#define FRAME_SIZE 12
// The orientation comes early in its text, so no more than this is unpacked.
#define MAX_TEXT ((size_t)128 << 10)

typedef struct {
    td_string bytes;
    bool is_packed;
} text_chunk;

typedef struct {
    td_string exif;
    // ImageMagick writes EXIF data as a text of hexadecimal digits.
    text_chunk hex_exif, xmp;
} metadata;

static td_string after_byte(td_string text, char byte) {
    const char *found = memchr(text.data, byte, TD_MIN(text.size, MAX_TEXT));
    return image_after(text, found ? (size_t)(found - text.data) + 1 : text.size);
}

// `kind` is the first letter of tEXt, zTXt or iTXt.
static void note_text(char kind, td_string data, metadata *found) {
    td_string rest = after_byte(data, '\0');
    text_chunk text = {image_after(rest, kind == 'z'), kind == 'z'};
    if (kind == 'i') {
        text.is_packed = image_number_at(rest, 0, 1);
        text.bytes = after_byte(after_byte(image_after(rest, 2), '\0'), '\0');
    }
    if (IMAGE_HAS_AT(data, 0, "XML:com.adobe.xmp\0")) {
        found->xmp = text;
    } else if (IMAGE_HAS_AT(data, 0, "Raw profile type exif\0")) {
        found->hex_exif = text;
    } else if (IMAGE_HAS_AT(data, 0, "exif\0") && kind == 't') {
        found->exif = text.bytes;
    }
}

static void *allocate(void *context, unsigned count, unsigned size) {
    return td_allocate(context, count, size);
}

static void release(void *context, void *memory) {
    td_free(context, memory);
}

// Damage only ends the text early.
static bool unpack(td_context *context, text_chunk *text) {
    if (!text->is_packed) {
        return true;
    }
    uint8_t *room = td_allocate(context, MAX_TEXT, 1);
    z_stream stream = {.next_in = (const uint8_t *)text->bytes.data,
                       .avail_in = (unsigned)TD_MIN(text->bytes.size, MAX_TEXT),
                       .next_out = room,
                       .avail_out = MAX_TEXT,
                       .zalloc = allocate,
                       .zfree = release,
                       .opaque = context};
    if (!room || inflateInit(&stream) != Z_OK || inflate(&stream, Z_FINISH) == Z_MEM_ERROR) {
        return td_fail(context, TD_INTERNAL, "zlib does not start");
    }
    text->bytes = (td_string){(const char *)room, stream.total_out};
    return true;
}

// Three lines come first: an empty one, the profile's name and its size.
static bool read_hex(td_context *context, td_string text, td_string *bytes) {
    text = after_byte(after_byte(after_byte(text, '\n'), '\n'), '\n');
    text.size = TD_MIN(text.size, MAX_TEXT);
    uint8_t *room = td_allocate_zeroed(context, text.size / 2 + 1, 1);
    size_t digits = 0;
    for (size_t i = 0; room && i < text.size; i++) {
        unsigned letter = (uint8_t)text.data[i];
        if (letter > ' ') {
            room[digits / 2] = (uint8_t)(room[digits / 2] * 16 + letter % 16 + (letter > '9' ? 9 : 0));
            digits++;
        }
    }
    *bytes = (td_string){(const char *)room, digits / 2};
    return room != NULL;
}

static bool find_turn(td_context *context, metadata *found, image_turn *turn) {
    if (!found->exif.size && found->hex_exif.bytes.size &&
        !(unpack(context, &found->hex_exif) && read_hex(context, found->hex_exif.bytes, &found->exif))) {
        return false;
    }
    if (!unpack(context, &found->xmp)) {
        return false;
    }
    *turn = image_find_turn(found->exif, found->xmp.bytes);
    return true;
}

// libpng checks the rest of this chunk.
static bool read_first_chunk(td_context *context, td_string chunk, image_header *header) {
    header->width = image_number_at(chunk, 8, 4);
    header->height = image_number_at(chunk, 12, 4);
    if (!IMAGE_HAS_AT(chunk, 0, "\0\0\0\15IHDR") || !header->width || !header->height) {
        return td_fail(context, TD_MALFORMED_BODY, "the PNG is damaged: it does not start with its size");
    }
    size_t colours = image_number_at(chunk, 17, 1);
    header->has_alpha = colours & PNG_COLOR_MASK_ALPHA;
    header->stored_channels =
        ((colours & PNG_COLOR_TYPE_PALETTE) == PNG_COLOR_TYPE_RGB ? 3 : 1) + header->has_alpha;
    header->stored_dtype = image_number_at(chunk, 16, 1) == 16 ? TD_UINT16 : TD_UINT8;
    return true;
}

bool image_read_png_header(td_context *context, image_header *header) {
    td_string first = image_after(header->file, SIGNATURE_SIZE);
    metadata found = {0};
    bool has_transparent_colour = false;
    for (td_string chunk = first; td_keep_going(context);) {
        size_t length = image_number_at(chunk, 0, 4);
        if (FRAME_SIZE + length > chunk.size) {
            return td_fail(context, TD_MALFORMED_BODY, "the PNG is cut off: it ends before its last chunk");
        }
        td_string data = {chunk.data + 8, length};
        if (IMAGE_HAS_AT(chunk, 4, "IEND")) {
            bool read = read_first_chunk(context, first, header) && find_turn(context, &found, &header->turn);
            header->has_alpha |= has_transparent_colour;
            return read;
        }
        if (IMAGE_HAS_AT(chunk, 4, "eXIf")) {
            found.exif = data;
        } else if (IMAGE_HAS_AT(chunk, 4, "tEXt") || IMAGE_HAS_AT(chunk, 4, "zTXt") ||
                   IMAGE_HAS_AT(chunk, 4, "iTXt")) {
            note_text(chunk.data[4], data, &found);
        }
        has_transparent_colour |= IMAGE_HAS_AT(chunk, 4, "tRNS");
        chunk = image_after(chunk, FRAME_SIZE + length);
    }
    return false;
}
