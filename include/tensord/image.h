// Image files, as far as the server needs to know them. The image ops take them as strings.
#ifndef TENSORD_IMAGE_H
#define TENSORD_IMAGE_H

#include "tensord/strings.h"

typedef enum { TD_NO_IMAGE, TD_JPEG, TD_PNG, TD_WEBP } td_image_format;

// Both tell from the first bytes. The second gives "GIF" and the like for a format that is not read, else
// NULL.
td_image_format td_image_recognise(td_string file);
const char *td_image_foreign_name(td_string file);

#define TD_IMAGE_MAX_CHANNELS 4

static inline bool td_image_is_channel_count(int64_t size) {
    return size >= 1 && size <= TD_IMAGE_MAX_CHANNELS;
}

// [H,W], [H,W,C] or [N,H,W,C].
static inline bool td_image_is_pixel_shape(const td_tensor *x) {
    return x->rank == 2 ||
           ((x->rank == 3 || x->rank == 4) && td_image_is_channel_count(x->shape[x->rank - 1]));
}

// Why the format cannot hold a tensor of this dtype and shape ("holds no floats"), or NULL where it can.
const char *td_image_objection(td_image_format format, const td_tensor *pixels);

// Writes [H,W] or [H,W,C] as TD_PNG or TD_JPEG. The file is a uint8 tensor of rank 1.
TD_CHECKED bool td_image_encode(td_context *context, td_image_format format, const td_tensor *pixels,
                                td_tensor *file);

#endif
