// Image files of every kind, written by the libraries themselves. The context holds all that is returned.
#ifndef TESTS_UNIT_SUPPORT_IMAGE_FILES_H
#define TESTS_UNIT_SUPPORT_IMAGE_FILES_H

#include "tensord/image.h"

typedef struct {
    td_image_format format;
    int channels;
    // For a JPEG: the first channel's samples, across and down, for each of the others'. 0 is 1.
    int across, down;
    // A PNG is then interlaced.
    bool is_progressive;
    bool is_arithmetic, has_restarts;
    // For a WebP.
    bool is_lossy;
    // EXIF's number, for a JPEG or a PNG. 0 writes no EXIF data.
    int orientation;
} image_kind;

extern const image_kind image_kinds[];
extern const size_t image_kind_count;

typedef struct {
    td_string file;
    // What was written: [height, width, channels] of noise.
    const uint8_t *pixels;
} image_sample;

image_sample image_sample_of(td_context *context, image_kind kind, size_t height, size_t width);

#endif
