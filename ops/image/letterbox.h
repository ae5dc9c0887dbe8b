// Where letterbox puts an image, which unletterbox must know to the pixel.
#ifndef OPS_IMAGE_LETTERBOX_H
#define OPS_IMAGE_LETTERBOX_H

#include "ops/image/resize_frames.h"

// `frame` is the argument `size`. It is absent, or has passed image_check_sides.
image_layout letterbox_lay_out(const td_argument *frame, image_size size);

#endif
