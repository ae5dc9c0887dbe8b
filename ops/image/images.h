// The argument of an image op: one or several images, as files or as pixels.
#ifndef OPS_IMAGE_IMAGES_H
#define OPS_IMAGE_IMAGES_H

#include "ops/core/descriptor.h"
#include "ops/image/codec/decoder.h"
#include "tensord/op.h"

#define IMAGES_PARAMETER                                                                                     \
    TD_PARAMETER("x", TD_TENSOR,                                                                             \
                 "Image files, or pixels as [H,W], [H,W,C] or [N,H,W,C] with 1 to 4 channels.",              \
                 .takes_images = true, .dtypes = TD_ALL_DTYPES)

typedef struct {
    size_t count;
    // Results get a leading axis: the argument is [N,H,W,C], or strings of rank 1.
    bool is_batch;
    // One for each image, or NULL where the images are pixels.
    image_header *headers;
    // Else uint8 [N,H,W,C], and whether the argument was [H,W].
    td_tensor pixels;
    bool lacks_channel_axis;
} image_list;

// Checks that `x` holds pixels, and gives them as uint8 [N,H,W,C].
TD_CHECKED bool image_pixels_read(td_context *context, const td_argument *x, td_tensor *pixels);

// Reads every file's header, and counts the pixels against max_body. With `takes_bytes`, uint8 of rank 1 is
// one file.
TD_CHECKED bool image_list_read(td_context *context, const td_argument *x, bool takes_bytes,
                                image_list *images);

// For files: the dtype and shape of their RGB pixels, if each had the first one's size.
TD_CHECKED bool image_list_describe(td_context *context, const image_list *images, td_tensor *pixels);

// Runs `run` for each image, side by side. An error says which image it is about.
TD_CHECKED bool image_list_each(td_context *context, const image_list *images, td_task_fn *run,
                                void *argument);

#endif
