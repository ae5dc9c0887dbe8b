// Image formats, told from their first bytes.
#include "ops/image/codec/formats.h"

td_image_format td_image_recognise(td_string file) {
    if (IMAGE_HAS_AT(file, 0, "\xFF\xD8\xFF")) {
        return TD_JPEG;
    }
    if (IMAGE_HAS_AT(file, 0, "\x89PNG\r\n\x1A\n")) {
        return TD_PNG;
    }
    return IMAGE_HAS_AT(file, 0, "RIFF") && IMAGE_HAS_AT(file, 8, "WEBP") ? TD_WEBP : TD_NO_IMAGE;
}

// The first box lists brands. AVIF and HEIC share the general ones, so the particular ones decide.
static const char *name_by_brand(td_string file) {
    const char *name = NULL;
    size_t end = TD_MIN(image_number_at(file, 0, 4), 64);
    for (size_t at = 8; at < end; at += 4) {
        if (IMAGE_HAS_AT(file, at, "avif") || IMAGE_HAS_AT(file, at, "avis")) {
            return "AVIF";
        }
        if (IMAGE_HAS_AT(file, at, "hei") || IMAGE_HAS_AT(file, at, "hev") ||
            IMAGE_HAS_AT(file, at, "mif1")) {
            name = "HEIC";
        }
    }
    return name;
}

// Two letters would match too much, so the size of the second header must be one that exists.
static bool is_bmp(td_string file) {
    size_t size = image_number_at(file, 14, 1);
    return IMAGE_HAS_AT(file, 0, "BM") && IMAGE_HAS_AT(file, 15, "\0\0\0") && size >= 12 && size <= 124 &&
           size % 4 == 0;
}

const char *td_image_foreign_name(td_string file) {
    if (IMAGE_HAS_AT(file, 0, "GIF87a") || IMAGE_HAS_AT(file, 0, "GIF89a")) {
        return "GIF";
    }
    if (IMAGE_HAS_AT(file, 0, "II*\0") || IMAGE_HAS_AT(file, 0, "MM\0*") || IMAGE_HAS_AT(file, 0, "II+\0") ||
        IMAGE_HAS_AT(file, 0, "MM\0+")) {
        return "TIFF";
    }
    if (is_bmp(file)) {
        return "BMP";
    }
    return IMAGE_HAS_AT(file, 4, "ftyp") ? name_by_brand(file) : NULL;
}
