// Image files, as far as the server needs to know them. The image ops take them as strings.
#ifndef TENSORD_IMAGE_H
#define TENSORD_IMAGE_H

#include "tensord/strings.h"

typedef enum { TD_NO_IMAGE, TD_JPEG, TD_PNG, TD_WEBP } td_image_format;

// Both tell from the first bytes. The second gives "GIF" and the like for a format that is not read, else
// NULL.
td_image_format td_image_recognise(td_string file);
const char *td_image_foreign_name(td_string file);

// Reads the header alone, and describes what td_image_decode gives.
TD_CHECKED bool td_image_describe(td_context *context, td_string file, td_tensor *pixels);

// uint8 [H,W,3]: RGB and upright.
TD_CHECKED bool td_image_decode(td_context *context, td_string file, td_tensor *pixels);

// Why the format cannot hold a tensor of this dtype and shape ("holds no floats"), or NULL where it can.
const char *td_image_objection(td_image_format format, const td_tensor *pixels);

// Writes [H,W] or [H,W,C] as TD_PNG or TD_JPEG. The file is a uint8 tensor of rank 1.
TD_CHECKED bool td_image_encode(td_context *context, td_image_format format, const td_tensor *pixels,
                                td_tensor *file);

#endif
