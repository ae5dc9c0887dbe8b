// One walk over a JPEG's markers. It finds a cut-off file and a flood of scans before any pixel is decoded.
#include "ops/image/codec/formats.h"

// Encoders write about ten. Each costs a pass over the image, however few bytes it has.
#define MAX_SCANS 500
#define MAX_SEARCH ((size_t)1 << 20)
#define XMP_PREFIX "http://ns.adobe.com/xap/1.0/\0"

enum {
    SOF0 = 0xC0,
    SOF2 = 0xC2,
    DHT = 0xC4,
    SOF9 = 0xC9,
    SOF10 = 0xCA,
    DAC = 0xCC,
    SOF15 = 0xCF,
    RST0 = 0xD0,
    SOI = 0xD8,
    EOI = 0xD9,
    SOS = 0xDA,
    APP1 = 0xE1,
};

typedef struct {
    image_header *header;
    td_string rest, exif, xmp;
} marker_walk;

static bool cut_off(td_context *context) {
    return td_fail(context, TD_MALFORMED_BODY, "the JPEG is cut off: it ends before its end marker");
}

// Passes over coded pixels and stray bytes, to the end marker or one that has a segment.
static bool next_marker(td_context *context, td_string *rest, size_t *marker) {
    while (td_keep_going(context)) {
        if (rest->size < 2) {
            return cut_off(context);
        }
        size_t reach = TD_MIN(rest->size - 1, MAX_SEARCH);
        const char *found = memchr(rest->data, 0xFF, reach);
        *rest = image_after(*rest, found ? (size_t)(found - rest->data) + 1 : reach);
        *marker = found ? image_number_at(*rest, 0, 1) : 0;
        if (*marker >= SOF0 && *marker != 0xFF && (*marker < RST0 || *marker > SOI)) {
            *rest = image_after(*rest, 1);
            return true;
        }
    }
    return false;
}

static bool read_frame(td_context *context, size_t marker, td_string frame, image_header *header) {
    size_t bits = image_number_at(frame, 0, 1);
    header->height = image_number_at(frame, 1, 2);
    header->width = image_number_at(frame, 3, 2);
    size_t channels = header->stored_channels = image_number_at(frame, 5, 1);
    if (!header->height || !header->width || !channels) {
        return td_fail(context, TD_MALFORMED_BODY, "the JPEG is damaged: its frame has no pixels");
    }
    if (marker > SOF2 && marker != SOF9 && marker != SOF10) {
        return td_fail(context, TD_UNSUPPORTED_FORMAT, "a lossless or hierarchical JPEG is not read");
    }
    header->skips_rows = marker < SOF2;
    if (bits != 8) {
        return td_fail(context, TD_UNSUPPORTED_FORMAT, "the JPEG has %zu bits a sample, and only 8 are read",
                       bits);
    }
    return (channels <= 4 && channels != 2) ||
           td_fail(context, TD_UNSUPPORTED_FORMAT, "the JPEG has %zu channels, and only 1, 3 or 4 are read",
                   channels);
}

static bool read_segment(td_context *context, size_t marker, td_string segment, marker_walk *walk) {
    image_header *header = walk->header;
    if (marker == SOS) {
        return ++header->passes <= MAX_SCANS ||
               td_fail(context, TD_MALFORMED_BODY, "the JPEG has more than %d scans", MAX_SCANS);
    }
    if (marker <= SOF15 && marker != DHT && marker != DAC) {
        return header->width ? td_fail(context, TD_MALFORMED_BODY, "the JPEG is damaged: it has two frames")
                             : read_frame(context, marker, segment, header);
    }
    if (marker == APP1 && !header->passes) {
        if (!walk->exif.size && IMAGE_HAS_AT(segment, 0, "Exif\0\0")) {
            walk->exif = segment;
        } else if (IMAGE_HAS_AT(segment, 0, XMP_PREFIX)) {
            walk->xmp = segment;
        }
    }
    return true;
}

bool image_read_jpeg_header(td_context *context, image_header *header) {
    marker_walk walk = {.header = header, .rest = header->file};
    header->passes = 0;
    for (size_t marker; next_marker(context, &walk.rest, &marker);) {
        if (marker == EOI) {
            header->skips_rows &= header->passes == 1;
            header->turn = image_find_turn(walk.exif, walk.xmp);
            return (header->width && header->passes) ||
                   td_fail(context, TD_MALFORMED_BODY, "the JPEG is damaged: it holds no picture");
        }
        // The length counts its own two bytes.
        size_t length = TD_MAX(2, image_number_at(walk.rest, 0, 2));
        if (length > walk.rest.size) {
            return cut_off(context);
        }
        if (!read_segment(context, marker, (td_string){walk.rest.data + 2, length - 2}, &walk)) {
            return false;
        }
        walk.rest = image_after(walk.rest, length);
    }
    return false;
}
