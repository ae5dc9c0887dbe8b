// Which way up a picture is stored.
#include "ops/image/codec/formats.h"

#define ORIENTATION_TAG 0x112
#define ENTRY_SIZE 12
enum { TYPE_SHORT = 3, TYPE_LONG = 4, TYPE_SIGNED_SHORT = 8, TYPE_SIGNED_LONG = 9 };

static size_t tiff_number(td_string tiff, size_t at, size_t size) {
    return tiff.data[0] == 'I' ? image_little_number_at(tiff, at, size) : image_number_at(tiff, at, size);
}

// The standard asks for a short, but Pillow follows the others too. 0 is for any other type.
static size_t integer_size(size_t type) {
    if (type == TYPE_SHORT || type == TYPE_SIGNED_SHORT) {
        return 2;
    }
    return type == TYPE_LONG || type == TYPE_SIGNED_LONG ? 4 : 0;
}

// EXIF data is a TIFF file, and the tag is in its first directory.
static bool find_in_exif(td_string tiff, size_t *orientation) {
    // Some programs write the prefix twice.
    for (int i = 0; i < 2 && IMAGE_HAS_AT(tiff, 0, "Exif\0\0"); i++) {
        tiff = image_after(tiff, 6);
    }
    if (!IMAGE_HAS_AT(tiff, 0, "II*\0") && !IMAGE_HAS_AT(tiff, 0, "MM\0*")) {
        return false;
    }
    size_t directory = tiff_number(tiff, 4, 4);
    size_t end = TD_MIN(tiff.size, directory + 2 + ENTRY_SIZE * tiff_number(tiff, directory, 2));
    bool found = false;
    for (size_t entry = directory + 2; entry + ENTRY_SIZE <= end; entry += ENTRY_SIZE) {
        size_t size = integer_size(tiff_number(tiff, entry + 2, 2));
        if (tiff_number(tiff, entry, 2) == ORIENTATION_TAG && size) {
            *orientation = tiff_number(tiff, entry + 8, size);
            found = true;
        }
    }
    return found;
}

// The value is an attribute or an element. Only the first megabyte is searched, which bounds the time.
static size_t find_in_xmp(td_string xmp) {
    static const char name[] = "tiff:Orientation";
    xmp.size = TD_MIN(xmp.size, (size_t)1 << 20);
    const char *match;
    while (xmp.size && (match = memmem(xmp.data, xmp.size, name, sizeof name - 1))) {
        xmp = image_after(xmp, (size_t)(match - xmp.data) + sizeof name - 1);
        size_t at = IMAGE_HAS_AT(xmp, 0, "=\"") ? 2 : IMAGE_HAS_AT(xmp, 0, ">");
        size_t digit = image_number_at(xmp, at, 1);
        if (at && digit >= '0' && digit <= '9') {
            return digit - '0';
        }
    }
    return 0;
}

image_turn image_find_turn(td_string exif, td_string xmp) {
    size_t n = 0;
    if (!find_in_exif(exif, &n)) {
        n = find_in_xmp(xmp);
    }
    return (image_turn){.flips_rows = n == 3 || n == 4 || n == 6 || n == 7,
                        .flips_columns = n == 2 || n == 3 || n == 7 || n == 8,
                        .transposes = n >= 5 && n <= 8};
}
